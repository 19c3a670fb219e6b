// The system calls of V4L2 capture. Tests put a fake behind this, for faults that no real driver will
// produce.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/posix.hpp"
#include "core/time.hpp"

namespace fc {

class VideoNode {
 public:
  virtual ~VideoNode() = default;

  // Returns 0 or the errno.
  virtual int ioctl(unsigned long request, void* argument) = 0;
  // One of the driver's buffers, which is unmapped when the last copy goes.
  virtual std::shared_ptr<uint8_t> map(size_t bytes, int64_t offset) = 0;
  // Its place among the nodes of its device, which is the N of udev's video-indexN. Empty if that is unknown.
  virtual std::optional<int> index() const = 0;
  // The node's poll() events; 0 at the deadline; empty once `stop` is set.
  virtual std::optional<int> wait(const Event& stop, int64_t deadline_ns) = 0;
};

class VideoSystem {
 public:
  virtual ~VideoSystem() = default;

  // Follows symbolic links as they are now. Both throw std::system_error.
  virtual std::string resolve(const std::string& path) = 0;
  virtual std::unique_ptr<VideoNode> open(const std::string& path) = 0;
  // Every /dev/videoN, in numerical order.
  virtual std::vector<std::string> nodes() = 0;
  // udev's lasting names for them, best first.
  virtual std::vector<std::string> links() { return {}; }
  // How far the clock of Tegra's stamps is ahead of CLOCK_MONOTONIC_RAW, where that can be told.
  virtual std::optional<int64_t> tegra_clock_offset_ns() { return std::nullopt; }
  // The number of a Jetson's chip, such as 186 for a TX2's. Empty on another machine.
  virtual std::optional<int> tegra_chip() { return std::nullopt; }
  // The least wait for a first frame. A webcam can take two seconds to wake, and reopening it would only
  // start that again.
  virtual int64_t start_patience_ns() { return 5 * kSecond; }
};

VideoSystem& linux_video();

}  // namespace fc
