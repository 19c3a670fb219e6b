// Notices a camera whose JPEGs come, but do not decode.
#pragma once

#include <optional>

#include "core/time.hpp"

namespace fc {

class JpegWatch {
 public:
  // Whether to check a frame that no output wants. Every one is checked until one has been sound.
  bool due(int64_t now_ns) const { return !sound_ns_ || now_ns - *sound_ns_ >= kCheckInterval; }
  void found_sound(int64_t now_ns) {
    sound_ns_ = now_ns;
    corrupt_frames_ = 0;
    reported_ = false;
  }

  // Returns true once in each unbroken run of corrupt frames, when it has become too long to be a mishap.
  bool found_corrupt(int64_t now_ns) {
    sound_ns_.reset();
    if (corrupt_frames_ == 0) first_corrupt_ns_ = now_ns;
    ++corrupt_frames_;
    if (reported_ || corrupt_frames_ < kFewestFrames || now_ns - first_corrupt_ns_ < kPatience) return false;
    reported_ = true;
    return true;
  }

 private:
  static constexpr int64_t kCheckInterval = 2 * kSecond;
  static constexpr int64_t kPatience = 2 * kSecond;
  static constexpr uint64_t kFewestFrames = 3;

  std::optional<int64_t> sound_ns_;  // empty unless the last frame checked was sound
  int64_t first_corrupt_ns_ = 0;
  uint64_t corrupt_frames_ = 0;
  bool reported_ = false;
};

}  // namespace fc
