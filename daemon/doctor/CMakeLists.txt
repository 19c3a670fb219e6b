add_library(fc_doctor STATIC
            access.cpp doctor.cpp jetson.cpp json.cpp measure.cpp report.cpp text.cpp trial_camera.cpp)
target_link_libraries(fc_doctor PUBLIC fc_daemon)
