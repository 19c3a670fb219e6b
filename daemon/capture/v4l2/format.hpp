// The calls that read and set a device's format and rate.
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
  ColourTags colour;   // with V4L2's defaults resolved
  size_t plane_count;  // the separate pieces of memory in a buffer
  Plane planes[VIDEO_MAX_PLANES];
};

bool operator==(const DeviceFormat& a, const DeviceFormat& b);

DeviceFormat read_format(const Device& device);

// The format of alternate fields gives the height of one; this is that of both.
Size frame_size(const DeviceFormat& format);

// Empty unless every byte that conversion will read lies in the driver's buffers.
std::optional<ImageLayout> buffer_layout(const DeviceFormat& granted, PixelFormat format);

// `field` becomes the layout that was granted. Returns 0 or the errno.
int set_format(const Device& device, uint32_t fourcc, Size size, uint32_t stride, uint32_t& field);

// The rate that the driver reports afterwards, if it reports one.
std::optional<Rate> set_rate(const Device& device, std::optional<Rate> wanted);

// A pixel's width over its height.
double read_pixel_aspect(const Device& device, const Signal& signal, Size size);

}  // namespace fc
