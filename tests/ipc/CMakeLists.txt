framecast_test(ring_test OPTIMISED LABEL unit SOURCES ring_test.cpp ring_race_test.cpp LIBRARIES fc_ring)
framecast_test(ipc_test LABEL unit LIBRARIES fc_server
               SOURCES description_test.cpp group_matcher_test.cpp headroom_test.cpp spin_window_test.cpp)
