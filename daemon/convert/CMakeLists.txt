target_sources(fc_daemon PRIVATE band_pool.cpp converter.cpp)
