target_sources(fc_daemon PRIVATE description.cpp output.cpp output_set.cpp production.cpp)
