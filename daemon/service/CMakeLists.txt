target_sources(fc_daemon PRIVATE background_log.cpp log.cpp notifier.cpp service.cpp)
