target_sources(fc_daemon PRIVATE
               camera.cpp fleet.cpp frame_path.cpp lane.cpp placement.cpp scheduler.cpp thread_policy.cpp)
