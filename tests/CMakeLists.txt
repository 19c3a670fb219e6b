find_package(GTest REQUIRED)
include(GoogleTest)

# framecast_test(NAME [OPTIMISED] LABEL label SOURCES ... LIBRARIES ...): a GoogleTest program, one CTest entry a
# case. Most tests take far longer to optimise than to run, so their sources are one unit at -O0.
function(framecast_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg OPTIMISED LABEL "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(NOT arg_OPTIMISED)
    target_compile_options(${name} PRIVATE -O0)
  endif()
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} fc_core GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES LABELS ${arg_LABEL} TIMEOUT 300)
endfunction()

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(config)
add_subdirectory(ipc)
add_subdirectory(daemon)
add_subdirectory(platform)
add_subdirectory(chaos)
add_subdirectory(fuzz)
add_subdirectory(gstreamer)
add_subdirectory(compat)
