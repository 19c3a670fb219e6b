set(device_list ${PROJECT_SOURCE_DIR}/systemd/device-allow.conf)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${device_list})
file(STRINGS ${device_list} allowed_devices REGEX "^DeviceAllow=")
list(TRANSFORM allowed_devices REPLACE "^DeviceAllow=(char-)?([^ ]+) .*" "\\2")
list(JOIN allowed_devices "\", \"" allowed_devices)
configure_file(device_list.hpp.in generated/daemon/doctor/device_list.hpp @ONLY)

add_library(fc_doctor STATIC
            access.cpp assumptions.cpp cameras.cpp doctor.cpp jetson.cpp json.cpp measure.cpp report.cpp text.cpp
            trial_camera.cpp)
target_include_directories(fc_doctor PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(fc_doctor PUBLIC fc_daemon)
