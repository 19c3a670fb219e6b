framecast_test(config_test LABEL unit
               SOURCES capture_keys_test.cpp file_test.cpp keys_test.cpp reload_test.cpp sensor_keys_test.cpp
                       source_test.cpp values_test.cpp
               LIBRARIES fc_config)
target_compile_definitions(config_test PRIVATE FRAMECAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
