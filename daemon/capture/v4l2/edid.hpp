// An HDMI receiver's EDID. Without one, a source sends nothing.
#pragma once

#include "daemon/capture/v4l2/device.hpp"

namespace fc {

// Loads it for the present input, unless the receiver has it already: each load makes the source drop its
// signal. Throws SourceDown.
void keep_edid(const Device& device, std::vector<uint8_t> edid);

// Whether the receiver could have one, and has none.
bool lacks_edid(const Device& device);

}  // namespace fc
