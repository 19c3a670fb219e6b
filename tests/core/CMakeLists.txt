framecast_test(core_test LABEL unit SOURCES core_test.cpp)
