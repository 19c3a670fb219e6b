// The CPUs and the priority of the threads that frames travel on.
#pragma once

#include "config/config.hpp"

namespace fc {

// Applies the camera's `cpus` and `priority` to the calling thread. Returns a sentence for each that did not
// take full effect.
std::vector<std::string> schedule_this_thread(const CameraConfig& config);

// Whether the calling thread has the ordinary policy, and not a real-time one.
bool is_ordinary_thread();

// How many CPUs the calling thread may run on.
int cpus_of_this_thread();

// Names the calling thread, lowers its priority, and frees it of the `cpus` of a camera that started it.
void give_way_to_cameras(const char* name);

}  // namespace fc
