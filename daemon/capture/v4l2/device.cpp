#include "daemon/capture/v4l2/device.hpp"

#include <system_error>

#include "core/pulse.hpp"
#include "core/text.hpp"

namespace fc {
namespace {

struct DeviceTrouble {
  int error;
  const char *code, *remedy;
};
constexpr DeviceTrouble kDeviceTroubles[] = {
    {ENOENT, "absent", "plug the camera in, or correct its name"},
    {ENODEV, "absent", "the camera is unplugged"},
    {ENXIO, "absent", "the camera is unplugged"},
    {EACCES, "permission", "add the daemon's user to the group that owns the device, usually video"},
    {EPERM, "permission", "allow the device in the service's or the container's settings"},
    {EBUSY, "busy", "another program or camera entry is using it; find it with fuser, and stop it"},
    {ENOSPC, "bandwidth", "its bus is full; move it to another USB controller, or lower size or fps"},
};

}  // namespace

void Device::fail(const std::string& call, int error) const {
  const std::string what = printable(path_) + ": " + call + ": " + errno_text(error);
  for (const DeviceTrouble& trouble : kDeviceTroubles) {
    if (trouble.error == error) throw SourceDown(trouble.code, what + "; " + trouble.remedy);
  }
  if (error == EIO) throw StreamFault("stream_error", what);
  throw SourceDown("driver_error", what);
}

std::string Device::driver() const { return text_of(capability_.driver); }

int Device::attempt(unsigned long request, void* argument) const {
  Pulse::beat();
  const int error = node_->ioctl(request, argument);
  if (error == ENODEV) fail("ioctl", error);
  return error;
}

void Device::call(unsigned long request, void* argument, const char* name) const {
  Pulse::beat();
  if (const int error = node_->ioctl(request, argument)) fail(name, error);
}

Device::Device(VideoSystem& system, const std::string& path) : path_(path) {
  try {
    path_ = system.resolve(path);
    node_ = system.open(path_);
  } catch (const std::system_error& error) {
    fail("open", error.code().value());
  }
  if (attempt(VIDIOC_QUERYCAP, &capability_) != 0) {
    throw SourceDown("not_a_camera",
                     quote(path_) + " is not a V4L2 device; for raw frames, use the key file");
  }
  const bool captures = (abilities() & (V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_VIDEO_CAPTURE_MPLANE)) != 0;
  // Older releases of v4l2loopback call themselves memory-to-memory devices, which they are not.
  const bool is_loopback = driver() == "v4l2 loopback";
  const bool is_codec = !is_loopback && (abilities() & (V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_M2M_MPLANE)) != 0;
  if (is_loopback && !captures) {
    throw SourceDown("not_a_camera",
                     printable(path_) + " is a loopback device that nothing writes to; start its writer");
  }
  if (!captures || is_codec || (abilities() & V4L2_CAP_STREAMING) == 0) {
    throw SourceDown("not_a_camera",
                     printable(path_) + " (" + printable(text_of(capability_.card)) +
                         ") captures no video; a camera's metadata and output have nodes of their own");
  }
  buffer_type_ = (abilities() & V4L2_CAP_VIDEO_CAPTURE) ? V4L2_BUF_TYPE_VIDEO_CAPTURE
                                                        : V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}

}  // namespace fc
