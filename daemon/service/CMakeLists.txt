target_sources(fc_daemon PRIVATE log.cpp notifier.cpp service.cpp)
