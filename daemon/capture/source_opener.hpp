// From a camera's configuration to its source, as often as it has to be opened.
#pragma once

#include "daemon/capture/v4l2/finder.hpp"

namespace fc {

// The arguments must outlive this and its sources.
class SourceOpener {
 public:
  SourceOpener(const CameraConfig& config, VideoSystem& video, DropCounts& drops)
      : config_(config), video_(video), drops_(drops), finder_(video, config) {}

  // Throws SourceDown.
  std::unique_ptr<Source> open();

 private:
  const CameraConfig& config_;
  VideoSystem& video_;
  DropCounts& drops_;
  DeviceFinder finder_;
};

}  // namespace fc
