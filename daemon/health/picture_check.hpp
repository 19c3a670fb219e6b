// Notices a camera that streams, but shows nothing or always the same.
#pragma once

#include "core/colour.hpp"
#include "core/image.hpp"
#include "core/time.hpp"
#include "daemon/frame/tuning.hpp"

namespace fc {

enum class PictureState { kUnknown, kOk, kBlack, kFrozen };

// Reads a few rows, a few times a second. Other rows are taken each time, so a small moving or bright thing
// is found in the end.
class PictureCheck {
 public:
  static constexpr int64_t kBlackAfter = 2 * kSecond;
  static constexpr int64_t kFrozenAfter = 5 * kSecond;

  // Whether look() is worth calling. A picture that would have to be decoded for it is wanted more seldom.
  bool due(int64_t now_ns, bool needs_decoding) const;
  PictureState look(const ConstImage& picture, Range range, int64_t now_ns, const Tuning& tuning = {});
  // In place of a look at a picture that is corrupt, or too slow to read.
  void skip(int64_t now_ns) { last_ns_ = now_ns; }

 private:
  // An unbroken series of looks that all found the same fault.
  struct Streak {
    int64_t since_ns = 0;
    int looks = 0;
    bool extend(bool found, int64_t now_ns, int64_t enough_ns);
  };

  uint32_t turn_ = 0;
  uint64_t digest_ = 0;  // of this turn's rows in the last picture
  int64_t last_ns_ = INT64_MIN / 2;
  Streak dark_, still_;
};

}  // namespace fc
