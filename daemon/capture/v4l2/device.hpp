// An open capture device, and calls whose failures explain themselves.
#pragma once

#include <linux/videodev2.h>

#include <cstring>

#include "daemon/capture/source.hpp"
#include "daemon/capture/v4l2/system.hpp"

namespace fc {

class Device {
 public:
  // Throws SourceDown unless `path` is a video capture node that can stream.
  Device(VideoSystem& system, const std::string& path);

  const std::string& path() const { return path_; }
  const v4l2_capability& capability() const { return capability_; }
  // The V4L2_CAP_* of this node, not of the whole device.
  uint32_t abilities() const {
    return (capability_.capabilities & V4L2_CAP_DEVICE_CAPS) ? capability_.device_caps
                                                             : capability_.capabilities;
  }
  std::string driver() const;
  bool multiplanar() const { return buffer_type_ == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE; }
  uint32_t buffer_type() const { return buffer_type_; }
  VideoNode& node() const { return *node_; }

  // For calls that a driver need not offer. Returns 0 or the errno, but throws if the device has gone.
  int attempt(unsigned long request, void* argument) const;
  // Throws SourceDown on any failure.
  void call(unsigned long request, void* argument, const char* name) const;
  [[noreturn]] void fail(const std::string& call, int error) const;

 private:
  std::string path_;
  std::unique_ptr<VideoNode> node_;
  v4l2_capability capability_{};
  uint32_t buffer_type_ = 0;
};

// A string in one of V4L2's fixed arrays.
template <class Char, size_t Size>
std::string text_of(const Char (&field)[Size]) {
  const auto* text = reinterpret_cast<const char*>(field);
  return {text, ::strnlen(text, Size)};
}

}  // namespace fc
