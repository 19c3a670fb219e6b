// The cameras among a recording's channels.
#pragma once

#include <set>

#include "recording/catalog.hpp"

namespace fc::recording {

struct RecordedCamera {
  std::string name;  // for a replay. No two are the same
  std::string topic;
  // A stream of framecast's that changed to or from JPEG has both kinds of image.
  std::set<uint16_t> images, jpegs, frame_infos;
};

// These throw BadRecording, and give at least one camera. With no `topic`, the file must have only one.
std::vector<RecordedCamera> cameras_in(const Catalog& catalog);
RecordedCamera find_camera(const Catalog& catalog, const std::string& topic);

}  // namespace fc::recording
