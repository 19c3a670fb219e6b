add_executable(framecast-sample sample/sample.cpp)
target_link_libraries(framecast-sample PRIVATE framecast::framecast CLI11::CLI11 Threads::Threads)

add_subdirectory(web)

add_executable(framecast_cli cli/live.cpp cli/main.cpp cli/output_file.cpp cli/record.cpp cli/snap.cpp
                             cli/status.cpp cli/status_text.cpp cli/stream.cpp cli/terminal.cpp cli/y4m.cpp)
set_target_properties(framecast_cli PROPERTIES OUTPUT_NAME framecast)
target_link_libraries(framecast_cli PRIVATE framecast::framecast CLI11::CLI11 nlohmann_json::nlohmann_json
                                            PkgConfig::png fc_core fc_web)

install(TARGETS framecast-sample framecast_cli)

add_subdirectory(gstreamer)
