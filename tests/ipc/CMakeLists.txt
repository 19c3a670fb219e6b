framecast_test(ring_test OPTIMISED LABEL unit SOURCES ring_test.cpp ring_race_test.cpp LIBRARIES fc_ring)
framecast_test(description_test LABEL unit SOURCES description_test.cpp LIBRARIES fc_ring)
