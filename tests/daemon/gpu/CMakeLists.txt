add_library(fc_jetson_model STATIC guarded_memory.cpp jetson_model.cpp)
target_link_libraries(fc_jetson_model PUBLIC fc_daemon GTest::gtest)
