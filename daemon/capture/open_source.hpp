// From a camera's configuration to its source.
#pragma once

#include "daemon/capture/source.hpp"
#include "daemon/capture/v4l2/system.hpp"

namespace fc {

// Throws SourceDown. The arguments must outlive the source.
std::unique_ptr<Source> open_source(const CameraConfig& config, VideoSystem& video, DropCounts& drops);

}  // namespace fc
