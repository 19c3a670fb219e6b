framecast_test(config_test LABEL unit SOURCES file_test.cpp keys_test.cpp reload_test.cpp values_test.cpp
               LIBRARIES fc_config)
target_compile_definitions(config_test PRIVATE FRAMECAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
