cmake_minimum_required(VERSION 3.21)
project(framecast VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "V4L2 cameras, converted once and lent to any number of processes")

option(FRAMECAST_CUDA "Build the CUDA back end if a toolkit is found" ON)
option(FRAMECAST_TESTS "Build the tests" OFF)
option(FRAMECAST_BENCH "Build the benchmarks" OFF)
option(FRAMECAST_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(core)
add_subdirectory(kernels)
add_subdirectory(ipc)
add_subdirectory(config)
add_subdirectory(daemon)
add_subdirectory(clients)
add_subdirectory(systemd)

if(FRAMECAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FRAMECAST_BENCH)
  add_subdirectory(bench)
endif()
