framecast_test(doctor_test LABEL unit SOURCES access_test.cpp jetson_test.cpp report_test.cpp
               LIBRARIES fc_doctor fc_test_rig)
framecast_test(doctor_model_test LABEL jetson-model SOURCES model_test.cpp
               LIBRARIES fc_doctor fc_jetson_model fc_test_rig)
