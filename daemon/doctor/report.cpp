#include "daemon/doctor/report.hpp"

#include <cstdio>

namespace fc::doctor {

const Timing* Speeds::fastest() const {
  const Timing* best = nullptr;
  for (const Timing& timing : timings) {
    if (timing.error.empty() && (!best || timing.frames_per_second > best->frames_per_second)) best = &timing;
  }
  return best;
}

const WayResult* CameraResult::chosen() const {
  for (const WayResult& result : ways) {
    if (result.ruled_out.empty() && result.failure.empty()) return &result;
  }
  return nullptr;
}

const WayResult* CameraResult::find(CaptureWay way) const {
  for (const WayResult& result : ways) {
    if (result.way == way) return &result;
  }
  return nullptr;
}

std::string name_of(const Route& route) {
  if (!route.plan.input) return route.plan.name();
  return route.plan.name() + (route.direct ? " (direct)" : " (copy in)");
}

TextOptions keys_for(const Route& route) {
  if (!route.plan.input) return {{"backend", "cpu"}};
  return {{"backend", "cuda"},
          {"memory", route.plan.has_pinned_input() ? "pinned" : "managed"},
          {"io", route.direct ? "auto" : "copy"}};
}

std::string fixed(double value, int decimals) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*f", decimals, value);
  return text;
}

std::string anonymous(const std::string& text) {
  std::string result = text;
  for (const std::string folder : {"/home/", "/dev/v4l/by-id/"}) {
    for (size_t at = result.find(folder); at != std::string::npos; at = result.find(folder, at + 1)) {
      const size_t name = at + folder.size();
      result.replace(name, result.find_first_of("/ '", name) - name, "...");
    }
  }
  return result;
}

std::string cuda_version(int number) {
  return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

}  // namespace fc::doctor
