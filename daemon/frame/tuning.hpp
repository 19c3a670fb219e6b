// What follows the scene, or a reload, from one frame of a Bayer, deep gray or depth camera to the next.
#pragma once

#include "daemon/frame/mode.hpp"

namespace fc {

// The values with which one frame is converted.
struct Tuning {
  int sample_shift = 0;
  Window auto_window;
  Development development;
};

inline Window whole_range(PixelFormat format) { return {0, static_cast<float>(largest_sample(format))}; }

// Before any frame has been seen, and with no `isp`.
inline Tuning plain_tuning(const SourceMode& mode) {
  return {mode.sample_shift, whole_range(mode.layout.format), {0, largest_sample(mode.layout.format)}};
}

// A sensor's exposure and gain, in the units of its controls.
struct ExposureReport {
  std::optional<int64_t> exposure, gain;
  bool is_automatic = false;
  const char* trouble = nullptr;  // why auto_exposure cannot work
};

// For `status`.
struct TuningReport {
  Tuning tuning;
  ExposureReport exposure;
  std::optional<int> better_shift;  // if the samples do not look as if they had `sample_shift`
};

}  // namespace fc
