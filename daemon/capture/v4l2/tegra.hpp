// The quirks of Jetson's capture driver, tegra-video. docs/jetson.md lists them.
#pragma once

#include "daemon/capture/v4l2/device.hpp"

namespace fc {

constexpr uint32_t kTegraBypassMode = (V4L2_CTRL_CLASS_CAMERA | 0x2000) + 100;
constexpr uint32_t kTegraPreferredStride = (V4L2_CTRL_CLASS_CAMERA | 0x2000) + 110;

bool is_tegra(const Device& device);

// Two controls outlive the program that set them. With bypass_mode on, streaming starts and no frame ever
// comes. A preferred_stride overrides the stride that is asked for.
void clear_tegra_leftovers(const Device& device);

// The driver grants any stride, but the hardware shears the picture unless it is a multiple of 64 bytes.
constexpr size_t tegra_stride(size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace fc
