framecast_test(ring_test OPTIMISED LABEL unit SOURCES ring_test.cpp ring_race_test.cpp LIBRARIES fc_ring)
framecast_test(group_matcher_test LABEL unit SOURCES group_matcher_test.cpp LIBRARIES fc_ipc)
framecast_test(description_test LABEL unit SOURCES description_test.cpp LIBRARIES fc_ring)
