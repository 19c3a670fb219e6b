# Each folder lists its own sources. scripts/check-includes.sh says which may include which.
add_library(fc_daemon STATIC)
target_link_libraries(fc_daemon PUBLIC fc_config fc_recording fc_server fc_kernels spdlog::spdlog
                                PRIVATE PkgConfig::jpeg PkgConfig::systemd PkgConfig::v4l2)
add_executable(framecastd main.cpp)

foreach(folder gpu memory frame capture tune prepare convert output health camera control service doctor commands)
  add_subdirectory(${folder})
endforeach()

target_link_libraries(framecastd PRIVATE fc_daemon fc_doctor fc_accept_guard CLI11::CLI11)
install(TARGETS framecastd)
