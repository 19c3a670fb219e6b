// Finds a camera's node at each open: numbers change when cameras are plugged in again.
#pragma once

#include <mutex>

#include "daemon/capture/v4l2/device.hpp"

namespace fc {

// Lives as long as its camera. A link or a bus_info is trusted to name the camera. A bare /dev/videoN is not:
// it stands for the camera first found there, which is then followed to other numbers.
class DeviceFinder {
 public:
  DeviceFinder(VideoSystem& system, const CameraConfig& config) : system_(system), config_(config) {}

  // For any thread. Throws SourceDown.
  Device find();
  // Whichever camera is next found at a bare /dev/videoN is the right one.
  void forget_identity() {
    const std::lock_guard lock(mutex_);
    first_found_.reset();
  }

 private:
  struct Identity {
    std::string bus_info;
    std::optional<std::string> card;
    std::optional<int> node_index;  // the streams of one camera differ in nothing else
    bool matches(const Device& device) const;
  };

  Device find_by_path();
  Device search(const Identity& wanted) const;

  VideoSystem& system_;
  const CameraConfig& config_;
  std::mutex mutex_;  // never held across a call into the driver
  std::optional<Identity> first_found_;
};

}  // namespace fc
