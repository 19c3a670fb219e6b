add_executable(probe probe.cpp frame_checks.cpp)
target_link_libraries(probe PRIVATE framecast::framecast fc_core nlohmann_json::nlohmann_json)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
