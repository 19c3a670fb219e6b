#include "daemon/capture/v4l2/tegra.hpp"

namespace fc {

bool is_tegra(const Device& device) { return text_of(device.capability().driver) == "tegra-video"; }

void clear_tegra_leftovers(const Device& device) {
  for (const uint32_t id : {kTegraBypassMode, kTegraPreferredStride}) {
    v4l2_control control{id, 0};
    // Older releases have no preferred_stride.
    if (device.attempt(VIDIOC_G_CTRL, &control) != 0 || control.value == 0) continue;
    control.value = 0;
    device.call(VIDIOC_S_CTRL, &control,
                id == kTegraBypassMode ? "clearing bypass_mode" : "clearing preferred_stride");
  }
}

}  // namespace fc
