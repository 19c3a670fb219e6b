target_sources(fc_daemon PRIVATE output.cpp output_set.cpp production.cpp)
