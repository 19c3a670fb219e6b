// Setting a device's format and rate, and reading back what the driver granted.
#pragma once

#include "daemon/capture/v4l2/signal.hpp"

namespace fc {

// v4l2_format, whichever of the two APIs it came in.
struct DeviceFormat {
  struct Plane {
    uint32_t stride, bytes;
  };

  uint32_t fourcc;
  Size size;
  uint32_t field;
  Colour colour;       // with V4L2's defaults resolved
  size_t plane_count;  // the separate pieces of memory in a buffer
  Plane planes[VIDEO_MAX_PLANES];
};

bool operator==(const DeviceFormat& a, const DeviceFormat& b);

DeviceFormat read_format(const Device& device);

struct Negotiated {
  DeviceFormat format;
  SourceMode mode;
  ImageLayout buffer;  // of what the driver fills, unless that is JPEG. Split planes all have offset 0
};

// Throws SourceDown, listing the real modes, if the driver will not give what the configuration states.
Negotiated negotiate(const Device& device, const CameraConfig& config, const Signal& signal);

}  // namespace fc
