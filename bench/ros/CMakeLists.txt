# The peer of framecast-ros, and the reader of both. Its type is Cyclone's own, made by idlc.
find_program(IDLC idlc)
if(NOT TARGET framecast-ros OR NOT IDLC)
  return()
endif()

# At configure time, so that the linter finds the header without a build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS image.idl)
execute_process(COMMAND ${IDLC} -t ${CMAKE_CURRENT_SOURCE_DIR}/image.idl WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
add_executable(ros_bare bare.cpp ${CMAKE_CURRENT_BINARY_DIR}/image.c)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/image.c PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(ros_bare SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ros_bare PRIVATE fc_core PkgConfig::dds)
