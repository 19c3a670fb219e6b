// A camera's `cpus` and `priority`.
#pragma once

#include "config/config.hpp"

namespace fc {

// Applies them to the calling thread. Returns a sentence for each that did not take full effect.
std::vector<std::string> schedule_this_thread(const CameraConfig& config);

}  // namespace fc
