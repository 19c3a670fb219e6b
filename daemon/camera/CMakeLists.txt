target_sources(fc_daemon PRIVATE
               camera.cpp fleet.cpp frame_path.cpp lane.cpp output_cost.cpp thread_policy.cpp)
