add_executable(chaos_reader chaos_reader.cpp)
target_link_libraries(chaos_reader PRIVATE framecast fc_core)

add_library(fc_faulty_daemon STATIC faulty_daemon.cpp)
target_link_libraries(fc_faulty_daemon PUBLIC fc_fake_video)

# To show that the tests bite, a second daemon is linked with a writer that ignores leases.
set(writer ${PROJECT_SOURCE_DIR}/ipc/ring/writer.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${writer})
file(READ ${writer} sound)
string(REPLACE "books_[slot].leased = true" "books_[slot].leased = false" broken "${sound}")
if(broken STREQUAL sound)
  message(FATAL_ERROR "The lease check in ${writer} has changed; update ${CMAKE_CURRENT_LIST_FILE}")
endif()
file(CONFIGURE OUTPUT no_lease_check.cpp CONTENT "${broken}" @ONLY)

# A copy can only take the place of the library's writer if that is an object file of its own.
set_source_files_properties(${writer} TARGET_DIRECTORY fc_ring PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_executable(faulty_daemon ${writer})
add_executable(faulty_daemon_no_lease_check ${CMAKE_CURRENT_BINARY_DIR}/no_lease_check.cpp)
target_link_libraries(faulty_daemon PRIVATE fc_faulty_daemon fc_accept_guard)
target_link_libraries(faulty_daemon_no_lease_check PRIVATE fc_faulty_daemon fc_accept_guard)
set_target_properties(chaos_reader faulty_daemon faulty_daemon_no_lease_check
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
