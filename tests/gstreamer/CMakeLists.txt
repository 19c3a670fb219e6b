if(NOT TARGET gstframecast)
  return()
endif()

pkg_check_modules(gst_video REQUIRED IMPORTED_TARGET gstreamer-video-1.0)
add_executable(gst_probe gst_probe.c)
target_link_libraries(gst_probe PRIVATE PkgConfig::gst_video)
set_target_properties(gst_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
