framecast_test(capture_test LABEL unit LIBRARIES fc_test_rig
               SOURCES fake_video.cpp mode_test.cpp recovery_test.cpp tegra_test.cpp timing_test.cpp)
