target_sources(fc_daemon PRIVATE jpeg_decoder.cpp preparer.cpp weave.cpp)
