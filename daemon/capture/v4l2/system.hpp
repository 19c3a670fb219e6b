// The system calls of V4L2 capture. Tests put a fake behind this, for faults that no real driver will
// produce.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/posix.hpp"

namespace fc {

class VideoNode {
 public:
  virtual ~VideoNode() = default;

  // Returns 0 or the errno.
  virtual int ioctl(unsigned long request, void* argument) = 0;
  virtual Mapping map(size_t bytes, int64_t offset) = 0;
  // The node's poll() events, or 0 once `stop` is set or the deadline has passed.
  virtual int wait(const Event& stop, int64_t deadline_ns) = 0;
};

class VideoSystem {
 public:
  virtual ~VideoSystem() = default;

  // Follows symbolic links as they are now. Both throw std::system_error.
  virtual std::string resolve(const std::string& path) = 0;
  virtual std::unique_ptr<VideoNode> open(const std::string& path) = 0;
  // Every /dev/videoN, in numerical order.
  virtual std::vector<std::string> nodes() = 0;
};

VideoSystem& linux_video();

}  // namespace fc
