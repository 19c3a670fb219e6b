# The tests that run under qemu-user (scripts/test-aarch64.sh). A project of its own, because the main one
# needs ARM builds of every dependency and these tests need none.
cmake_minimum_required(VERSION 3.21)
project(framecast_aarch64 VERSION 0 LANGUAGES CXX)
get_filename_component(PROJECT_SOURCE_DIR ../.. ABSOLUTE)

include(GNUInstallDirs)
set(FRAMECAST_WERROR ON)
include(${PROJECT_SOURCE_DIR}/cmake/Compiler.cmake)
find_package(Threads REQUIRED)
enable_testing()

set(googletest /usr/src/googletest CACHE PATH "GoogleTest's sources")
add_library(gtest STATIC ${googletest}/googletest/src/gtest-all.cc ${googletest}/googletest/src/gtest_main.cc
                         ${googletest}/googlemock/src/gmock-all.cc)
foreach(part googletest googlemock)
  target_include_directories(gtest SYSTEM PUBLIC ${googletest}/${part}/include PRIVATE ${googletest}/${part})
endforeach()
target_compile_options(gtest PRIVATE -O0 -w) # builds several times faster
target_link_libraries(gtest PUBLIC Threads::Threads)
add_library(GTest::gtest ALIAS gtest)

# As in tests/CMakeLists.txt, but one CTest entry a program: each start of the emulator is slow.
function(framecast_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LABEL "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} fc_core gtest)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# To run another program on ARM, add its folder here, or call framecast_test() with its sources.
foreach(folder core kernels tests/kernels)
  add_subdirectory(${PROJECT_SOURCE_DIR}/${folder} ${folder})
endforeach()

# The leases. The rest of ipc/ needs other libraries.
file(GLOB ring_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/ipc/ring/*.cpp)
set(ring_tests ${PROJECT_SOURCE_DIR}/tests/ipc)
framecast_test(ring_test SOURCES ${ring_sources} ${ring_tests}/ring_test.cpp ${ring_tests}/ring_race_test.cpp)
target_include_directories(ring_test PRIVATE ${PROJECT_SOURCE_DIR}/ipc/include)
set_source_files_properties(${ring_tests}/ring_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
