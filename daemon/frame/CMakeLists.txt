target_sources(fc_daemon PRIVATE feed.cpp frame.cpp jpeg.cpp mode.cpp pool.cpp)
