# The measuring programs of the end-to-end benchmark. Each peer is a program of its own, so that the others run
# without its libraries.
add_library(fc_e2e STATIC programs/harness.cpp)
target_link_libraries(fc_e2e PUBLIC fc_core)
add_custom_target(e2e_programs)

function(add_e2e_program name)
  add_executable(e2e_${name} programs/${name}.cpp)
  target_link_libraries(e2e_${name} PRIVATE fc_e2e ${ARGN})
  add_dependencies(e2e_programs e2e_${name})
endfunction()

add_e2e_program(subscriber framecast::framecast PkgConfig::zmq ${CMAKE_DL_LIBS})
add_e2e_program(cpu_floor)
add_e2e_program(jpeg_clip PkgConfig::jpeg)

if(YUV_LIBRARY)
  add_e2e_program(zeromq_peer PkgConfig::zmq ${YUV_LIBRARY})
endif()

pkg_check_modules(gst_app IMPORTED_TARGET gstreamer-app-1.0>=1.14)
if(gst_app_FOUND)
  add_e2e_program(gstreamer_peer PkgConfig::gst_app)
endif()

if(FRAMECAST_HAVE_CUDA)
  add_e2e_program(cuda_peer fc_kernels_cuda PkgConfig::zmq)
  add_e2e_program(busy_gpu fc_kernels_cuda)
  if(TARGET fc_fake_video)
    add_e2e_program(driver_daemon fc_fake_video)
  endif()
  if(NPP_INCLUDE_DIR AND NPP_LIBRARY)
    add_e2e_program(npp_peer CUDA::cudart_static PkgConfig::zmq ${NPP_LIBRARY})
    target_include_directories(e2e_npp_peer SYSTEM PRIVATE ${NPP_INCLUDE_DIR})
  endif()
endif()
