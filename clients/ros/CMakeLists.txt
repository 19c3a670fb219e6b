option(FRAMECAST_ROS "Build framecast-ros if Cyclone DDS is found" ON)
if(NOT FRAMECAST_ROS)
  return()
endif()

# cdr_type.cpp uses the interface for serialised data, which changes between Cyclone's series.
pkg_check_modules(dds IMPORTED_TARGET GLOBAL CycloneDDS>=0.10 CycloneDDS<0.11)
if(NOT dds_FOUND)
  message(STATUS "No Cyclone DDS 0.10: framecast-ros will not be built")
  return()
endif()

add_executable(framecast-ros bridge.cpp cdr_type.cpp dds.cpp discovery.cpp feed.cpp main.cpp stream_topics.cpp)
target_link_libraries(framecast-ros PRIVATE fc_clients fc_recording CLI11::CLI11 PkgConfig::dds)
# The library headers are most of the compile time.
set_target_properties(framecast-ros PROPERTIES UNITY_BUILD ON)
install(TARGETS framecast-ros)
install(FILES framecast-ros.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
