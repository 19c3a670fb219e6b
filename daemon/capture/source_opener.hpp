// From a camera's configuration to its source, as often as it has to be opened, and to its controls.
#pragma once

#include "daemon/capture/origin.hpp"
#include "daemon/capture/v4l2/control_keeper.hpp"
#include "daemon/capture/v4l2/finder.hpp"
#include "ipc/protocol.hpp"

namespace fc {

// The arguments must outlive this, and this its sources.
class SourceOpener {
 public:
  SourceOpener(const CameraConfig& config, VideoSystem& video, DropCounts& drops);

  // Both throw SourceDown. The first takes any camera, and gives null if `stop` is set while it waits. The
  // second is for one that has no Origin.
  std::unique_ptr<Source> open(const Event& stop) { return origin_ ? origin_->open(stop) : open(); }
  std::unique_ptr<Source> open();
  // As that of Origin.
  void close(const std::string& code, const std::string& reason);
  void forget_identity() { finder_.forget_identity(); }

  // For the main thread. Returns the publisher's end of a link, or throws Refusal.
  UniqueFd admit_publisher();

  // These three are for another thread than the camera's, and may block. Each opens the device for itself, so
  // a stream goes on undisturbed and a closed camera will do. The first two throw Refusal.
  Json list_controls();
  Json set_controls(const TextOptions& options);
  // These become the kept controls, and are applied now if the device is there.
  void replace_controls(const TextOptions& configured);

  // Kept controls that did not apply. For any thread; never waits for a driver.
  std::vector<std::string> warnings() const { return keeper_.warnings(); }

 private:
  Json answer(const std::function<std::vector<Control>(const Device&)>& act);

  const CameraConfig& config_;
  VideoSystem& video_;
  DropCounts& drops_;
  DeviceFinder finder_;
  ControlKeeper keeper_;
  const std::unique_ptr<Origin> origin_;  // null for a device, a pattern or a plain file
};

}  // namespace fc
