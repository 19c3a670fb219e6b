target_sources(fc_daemon PRIVATE attach_request.cpp live_control.cpp requests.cpp status.cpp worker.cpp)
