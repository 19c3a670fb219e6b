#include "daemon/doctor/report.hpp"

namespace fc::doctor {

const Timing* Speeds::fastest() const {
  const Timing* best = nullptr;
  for (const Timing& timing : timings) {
    if (timing.error.empty() && (!best || timing.frames_per_second > best->frames_per_second)) best = &timing;
  }
  return best;
}

std::string name_of(const Route& route) {
  if (!route.plan.direct_capture()) return route.plan.name();
  return route.plan.name() + (route.direct ? " (direct)" : " (copy in)");
}

TextOptions keys_for(const Route& route) {
  if (!route.plan.input) return {{"backend", "cpu"}};
  if (!route.plan.direct_capture()) return {{"backend", "cuda"}, {"memory", "managed"}};
  return {{"backend", "cuda"}, {"memory", "pinned"}, {"io", route.direct ? "auto" : "mmap"}};
}

std::string cuda_version(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

}  // namespace fc::doctor
