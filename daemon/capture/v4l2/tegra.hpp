// The quirks of Jetson's capture driver, tegra-video. docs/guides/jetson.md lists them.
#pragma once

#include "daemon/capture/v4l2/device.hpp"

namespace fc {

constexpr uint32_t kTegraBypassMode = (V4L2_CTRL_CLASS_CAMERA | 0x2000) + 100;
constexpr uint32_t kTegraOverrideEnable = (V4L2_CTRL_CLASS_CAMERA | 0x2000) + 101;
constexpr uint32_t kTegraPreferredStride = (V4L2_CTRL_CLASS_CAMERA | 0x2000) + 110;

bool is_tegra(const Device& device);

// Two controls outlive the program that set them. With bypass_mode on, streaming starts and no frame ever
// comes. A preferred_stride overrides the stride that is asked for.
void clear_tegra_leftovers(const Device& device);

// Why the control must stay 0, if it is one of those two. Else null.
const char* tegra_reserves(const Device& device, uint32_t id);

// A sensor's gain, exposure and frame_rate go back to its mode's when a stream starts, unless override_enable
// is on. They still read as they were set, so setting them again does nothing. Turns it on for those names.
void keep_tegra_sensor_setting(const Device& device, const std::string& name);

// The driver grants any stride, but the hardware shears the picture unless it is a multiple of 64 bytes.
constexpr size_t tegra_stride(size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace fc
