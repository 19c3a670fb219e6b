# Tests run the daemon's own command in their process.
target_sources(fc_daemon PRIVATE run.cpp)
target_sources(framecastd PRIVATE check.cpp devices.cpp doctor.cpp replay.cpp)
