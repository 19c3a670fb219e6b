# The unit is written at install time, so that it follows `cmake --install --prefix`.
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE BASE_DIR \"\${CMAKE_CURRENT_BINARY_DIR}\")
  get_filename_component(bindir \"${CMAKE_INSTALL_BINDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/framecast.service.in\"
                 \"${CMAKE_CURRENT_BINARY_DIR}/framecast.service\" @ONLY)")

# systemd looks in lib, whatever CMAKE_INSTALL_LIBDIR is.
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/framecast.service DESTINATION lib/systemd/system)
install(FILES framecast.sysusers DESTINATION lib/sysusers.d RENAME framecast.conf)
