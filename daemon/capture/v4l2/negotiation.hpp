// Brings a device into the mode that the configuration asks for, and describes what the driver granted.
#pragma once

#include "daemon/capture/v4l2/control_keeper.hpp"
#include "daemon/capture/v4l2/format.hpp"
#include "daemon/capture/v4l2/signal.hpp"

namespace fc {

struct Negotiated {
  DeviceFormat format;
  SourceMode mode;
  ImageLayout buffer;  // of what the driver fills, unless that is JPEG. Split planes all have offset 0
};

// Throws SourceDown, listing the real modes, if the driver will not give what the configuration states.
Negotiated negotiate(const Device& device, const CameraConfig& config, const Signal& signal,
                     const ControlKeeper& controls);

}  // namespace fc
