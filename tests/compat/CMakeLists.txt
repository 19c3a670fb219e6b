# Today's builds of the two clients. scripts/build-releases.sh builds them against each release.
add_executable(c_client c_client.c)
add_executable(cpp_client cpp_client.cpp)
foreach(program c_client cpp_client)
  target_link_libraries(${program} PRIVATE framecast::framecast)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
endforeach()
