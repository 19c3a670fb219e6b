target_sources(fc_daemon PRIVATE jpeg_decoder.cpp weave.cpp)
