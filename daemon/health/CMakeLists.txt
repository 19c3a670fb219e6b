target_sources(fc_daemon PRIVATE health.cpp picture_check.cpp state_log.cpp tuning_status.cpp)
