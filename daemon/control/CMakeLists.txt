target_sources(fc_daemon PRIVATE admissions.cpp attach_request.cpp leftovers.cpp live_control.cpp
                                 requests.cpp status.cpp worker.cpp)
