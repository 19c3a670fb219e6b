// Choosing a device's input, its analogue standard and its EDID.
#pragma once

#include "daemon/capture/v4l2/device.hpp"

namespace fc {

// Sets those that the configuration states. This comes first: signal, events and formats all belong to an
// input. Throws SourceDown, listing the real ones.
Device select_input(Device device, const CameraConfig& config);

// By number, as the driver gives them.
std::vector<std::string> input_names(const Device& device);

}  // namespace fc
