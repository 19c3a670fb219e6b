add_library(fc_test_rig STATIC rig.cpp)
target_link_libraries(fc_test_rig PUBLIC fc_daemon framecast)
add_subdirectory(gpu)
