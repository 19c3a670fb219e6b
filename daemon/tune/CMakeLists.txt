target_sources(fc_daemon PRIVATE exposure_driver.cpp exposure_loop.cpp shift_watch.cpp statistics.cpp tuner.cpp)
