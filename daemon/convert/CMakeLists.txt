target_sources(fc_daemon PRIVATE
               band_pool.cpp converter.cpp cpu_converter.cpp destination.cpp gpu_converter.cpp gpu_wait.cpp
               read_check.cpp)
