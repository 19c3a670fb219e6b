# libFuzzer programs, run by scripts/fuzz.sh. Other builds only declare them, for the linter.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
add_custom_target(fuzzers)

function(framecast_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

framecast_fuzzer(config fc_config)
framecast_fuzzer(values fc_config fc_ipc)
framecast_fuzzer(request fc_daemon)
framecast_fuzzer(reply fc_ipc)
framecast_fuzzer(subscription fc_server)
framecast_fuzzer(ring fc_ring)
framecast_fuzzer(jpeg fc_daemon PkgConfig::jpeg)
framecast_fuzzer(mcap fc_config fc_recording)

# The fuzzers and the tests share one build of the libraries. Outside a fuzzer, the counters go unread.
if(FRAMECAST_SANITIZE STREQUAL address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  foreach(library fc_core fc_config fc_recording fc_ring fc_ipc fc_server fc_daemon)
    target_compile_options(${library} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()
