option(FRAMECAST_GSTREAMER "Build the GStreamer plugin if GStreamer is found" ON)

# Its tests skip under a sanitizer, because gst-launch-1.0 cannot load an instrumented plugin.
if(FRAMECAST_SANITIZE OR NOT FRAMECAST_GSTREAMER)
  return()
endif()

pkg_check_modules(gst IMPORTED_TARGET gstreamer-base-1.0>=1.14 gstreamer-video-1.0>=1.14)
if(NOT gst_FOUND)
  message(STATUS "No GStreamer 1.14 or later: framecastsrc will not be built")
  return()
endif()

add_library(gstframecast MODULE buffers.cpp caps.cpp element.cpp feed.cpp source.cpp timing.cpp)
target_link_libraries(gstframecast PRIVATE framecast::framecast PkgConfig::gst Threads::Threads)
target_compile_definitions(gstframecast PRIVATE PACKAGE="framecast" PACKAGE_VERSION="${PROJECT_VERSION}")
# One unit, because GStreamer's headers take longer to read than the sources do.
set_target_properties(gstframecast PROPERTIES UNITY_BUILD ON
                                              INSTALL_RPATH "$ORIGIN/..;${CMAKE_INSTALL_FULL_LIBDIR}")

set(plugin_dir ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)
install(TARGETS gstframecast LIBRARY DESTINATION ${plugin_dir})

# A distribution's GStreamer does not look under /usr/local. Any other prefix is never left.
pkg_get_variable(searched_dir gstreamer-1.0 pluginsdir)
install(CODE "
  if(CMAKE_INSTALL_PREFIX STREQUAL \"/usr/local\")
    file(INSTALL \"\$ENV{DESTDIR}/usr/local/${plugin_dir}/libgstframecast.so\" DESTINATION \"${searched_dir}\")
  endif()")
