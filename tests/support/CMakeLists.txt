add_executable(probe probe.cpp frame_checks.cpp)
target_link_libraries(probe PRIVATE framecast::framecast fc_core nlohmann_json::nlohmann_json)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)

add_executable(canary EXCLUDE_FROM_ALL canary.cpp)
target_link_libraries(canary PRIVATE Threads::Threads)
set_target_properties(canary PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
