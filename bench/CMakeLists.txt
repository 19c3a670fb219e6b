set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench-bin)

find_package(benchmark REQUIRED)
find_library(YUV_LIBRARY yuv REQUIRED)
add_executable(cpu_bench cpu_bench.cpp)
target_link_libraries(cpu_bench PRIVATE fc_kernels benchmark::benchmark ${YUV_LIBRARY})

# Debian's libopencv-imgproc-dev comes without OpenCV's CMake files.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE_LIBRARY opencv_core)
find_library(OPENCV_IMGPROC_LIBRARY opencv_imgproc)
if(OPENCV_INCLUDE_DIR AND OPENCV_CORE_LIBRARY AND OPENCV_IMGPROC_LIBRARY)
  target_compile_definitions(cpu_bench PRIVATE FRAMECAST_HAVE_OPENCV)
  target_include_directories(cpu_bench SYSTEM PRIVATE ${OPENCV_INCLUDE_DIR})
  target_link_libraries(cpu_bench PRIVATE ${OPENCV_IMGPROC_LIBRARY} ${OPENCV_CORE_LIBRARY})
else()
  message(STATUS "framecast: OpenCV not found; cpu_bench will run without it")
endif()

if(FRAMECAST_HAVE_CUDA)
  add_executable(gpu_bench gpu_bench.cu)
  target_link_libraries(gpu_bench PRIVATE fc_kernels_cuda)

  # NPP is a separate package. Name its folder in CMAKE_PREFIX_PATH if it lies outside the toolkit.
  find_path(NPP_INCLUDE_DIR nppi_color_conversion.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(NPP_LIBRARY nppicc HINTS ${CUDAToolkit_LIBRARY_DIR})
  if(NPP_INCLUDE_DIR AND NPP_LIBRARY)
    target_compile_definitions(gpu_bench PRIVATE FRAMECAST_HAVE_NPP)
    target_include_directories(gpu_bench SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
    target_link_libraries(gpu_bench PRIVATE ${NPP_LIBRARY})
  else()
    message(STATUS "framecast: NPP not found; gpu_bench will run without it")
  endif()
endif()
