target_sources(fc_daemon PRIVATE decode_team.cpp gpu_jpeg_decoder.cpp jpeg_decoder.cpp preparer.cpp scan_check.cpp
                                 weave.cpp)
