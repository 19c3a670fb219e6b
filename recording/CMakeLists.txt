add_library(fc_recording STATIC cameras.cpp catalog.cpp compression.cpp frame_reader.cpp mcap_writer.cpp
                                record_walker.cpp ros_images.cpp ros_messages.cpp)
target_link_libraries(fc_recording PUBLIC fc_core nlohmann_json::nlohmann_json
                                   PRIVATE PkgConfig::lz4 PkgConfig::zlib PkgConfig::zstd)
