target_sources(fc_daemon PRIVATE budget.cpp capture_way.cpp machine.cpp needs.cpp plan.cpp)
