add_library(fc_kernels STATIC cpu/avx2.cpp cpu/convert.cpp cpu/neon.cpp cpu/pipeline.cpp cpu/scalar.cpp
                              cpu/vector.cpp cpu/yuv_rows.cpp plan.cpp)
target_link_libraries(fc_kernels PUBLIC fc_core)
if(FRAMECAST_SANITIZE)
  target_compile_options(fc_kernels PRIVATE -O2) # or no camera would keep its rate
endif()

if(FRAMECAST_HAVE_CUDA)
  add_library(fc_kernels_cuda STATIC cuda/convert.cu cuda/copy.cu cuda/direct.cu cuda/strip.cu cuda/tile.cu)
  target_link_libraries(fc_kernels_cuda PUBLIC fc_kernels CUDA::cudart_static)
endif()
