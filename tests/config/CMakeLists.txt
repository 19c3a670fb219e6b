framecast_test(config_test LABEL unit SOURCES file_test.cpp keys_test.cpp values_test.cpp LIBRARIES fc_config)
target_compile_definitions(config_test PRIVATE FRAMECAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Tables of strings take long to optimise and gain nothing from it.
target_compile_options(config_test PRIVATE -O0)
