// The quirks of Jetson's capture driver, tegra-video. docs/reference/jetson.md lists them.
#pragma once

#include "daemon/capture/v4l2/control_keeper.hpp"
#include "daemon/capture/v4l2/modes.hpp"

namespace fc {

constexpr uint32_t kTegraControlBase = V4L2_CTRL_CLASS_CAMERA | 0x2000;
constexpr uint32_t kTegraSensorMode = kTegraControlBase + 8;
constexpr uint32_t kTegraGain = kTegraControlBase + 9;
constexpr uint32_t kTegraExposure = kTegraControlBase + 10;
constexpr uint32_t kTegraFrameRate = kTegraControlBase + 11;
constexpr uint32_t kTegraBypassMode = kTegraControlBase + 100;
constexpr uint32_t kTegraOverrideEnable = kTegraControlBase + 101;
constexpr uint32_t kTegraLowLatencyMode = kTegraControlBase + 109;
constexpr uint32_t kTegraPreferredStride = kTegraControlBase + 110;

bool is_tegra(const Device& device);

// Two controls outlive the program that set them. With bypass_mode on, streaming starts and no frame ever
// comes. A preferred_stride overrides the stride that is asked for.
void clear_tegra_leftovers(const Device& device);

// Why the control must stay 0, if it is one of those two. Else null.
const char* tegra_reserves(const Device& device, uint32_t id);

// A sensor's gain, exposure and frame_rate go back to its mode's when a stream starts, unless override_enable
// is on. They still read as they were set, so setting them again does nothing. Turns it on for those names.
void keep_tegra_sensor_setting(const Device& device, const std::string& name);

// A Nano or TX2 holds each frame back until the second after it begins, unless low_latency_mode is on.
void hasten_tegra_frames(const Device& device, const ControlKeeper& controls);

// Where the device tree says so, sensor_mode beats the size that is asked for. It counts through `sizes`.
// So this sets it to a mode of the `wanted` size, and returns that size. If the user has stated a mode, it
// returns that mode's size.
Size select_tegra_mode(const Device& device, const ControlKeeper& controls,
                       const std::vector<OfferedSize>& sizes, Size wanted);

// Sets the rate by the frame_rate control: S_PARM is either missing, or succeeds and changes nothing.
// `listed` is the mode's own rate. Returns the rate to expect, or nothing if the sensor has no such control.
std::optional<Rate> set_tegra_rate(const Device& device, const ControlKeeper& controls,
                                   std::optional<Rate> wanted, std::optional<Rate> listed);

// Each chip puts samples of 10 to 14 bits at another place in their words. Sets the mode's shift to the least
// that has been reported for `chip`, and its rule by how far the reports agree.
void guess_tegra_shift(std::optional<int> chip, SourceMode& mode);

// The driver grants any stride, but the hardware shears the picture unless it is a multiple of 64 bytes.
constexpr size_t tegra_stride(size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace fc
