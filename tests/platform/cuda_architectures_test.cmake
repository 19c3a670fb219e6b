# Run with cmake -P.
cmake_minimum_required(VERSION 3.21)
include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/CudaArchitectures.cmake)

function(expect wanted)
  framecast_choose_architectures(chosen ${ARGN})
  if(NOT chosen STREQUAL wanted)
    message(SEND_ERROR "${ARGN} gave ${chosen}, not ${wanted}")
  endif()
endfunction()

# A Jetson gets every board of its JetPack, whatever nvidia-smi says.
expect("53-real;62-real;72-real" JETSON ON TOOLKIT 10.2)
expect("72-real;87-real" JETSON ON TOOLKIT 11.4)
expect("72-real;87-real" JETSON ON TOOLKIT 12.2)
expect("87-real" JETSON ON TOOLKIT 12.6 GPUS 87 SUPPORTED 72 87)
expect("87-real;110-real" JETSON ON TOOLKIT 13.0 GPUS 110 SUPPORTED 87 110)

# A PC with no GPU.
expect("60-real;70" TOOLKIT 10.2)
expect("60-real;70-real;80" TOOLKIT 11.5)
expect("60-real;70-real;80-real;90" TOOLKIT 11.8)
expect("75-real;80-real;90" TOOLKIT 12.8)
expect("75-real;80-real;90" JETSON OFF TOOLKIT 13.0 GPUS SUPPORTED 75 80 90 120)

# Its own GPUs, once each.
expect("86" TOOLKIT 12.0 GPUS 86 SUPPORTED 75 86 90)
expect("89-real;120" TOOLKIT 13.0 GPUS 120 89 120 SUPPORTED 89 90 120)

# A GPU that the toolkit does not know must not stop the build. A newer one runs the PTX.
expect("60-real;70-real;80-real;90" TOOLKIT 12.0 GPUS 120 SUPPORTED 60 70 80 90)
expect("75-real;80-real;86-real;90" TOOLKIT 13.0 GPUS 61 86 SUPPORTED 75 80 86 90)
