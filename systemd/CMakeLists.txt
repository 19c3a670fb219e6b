set(units framecast.service framecast-web.service)
if(TARGET framecast-ros)
  list(APPEND units framecast-ros.service)
endif()

# The units are written at install time, so that they follow `cmake --install --prefix`.
foreach(unit ${units})
  install(CODE "
    get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE BASE_DIR \"\${CMAKE_CURRENT_BINARY_DIR}\")
    get_filename_component(bindir \"${CMAKE_INSTALL_BINDIR}\" ABSOLUTE BASE_DIR \"\${prefix}\")
    # systemd looks in lib, whatever CMAKE_INSTALL_LIBDIR is.
    set(installed \"\${prefix}/lib/systemd/system/${unit}\")
    message(STATUS \"Installing: \$ENV{DESTDIR}\${installed}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/${unit}.in\" \"\$ENV{DESTDIR}\${installed}\" @ONLY
                   NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${installed}\")")
endforeach()

install(FILES framecast.sysusers DESTINATION lib/sysusers.d RENAME framecast.conf)
install(FILES device-allow.conf network.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/framecast)
