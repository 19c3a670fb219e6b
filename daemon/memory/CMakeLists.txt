target_sources(fc_daemon PRIVATE budget.cpp machine.cpp needs.cpp plan.cpp)
