#include "daemon/health/picture_check.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

#include "kernels/packing.hpp"

namespace fc {
namespace {

constexpr int kSampledRows = 8;
constexpr int kSampledColumns = 240;
constexpr int kSensorNoise = 12;  // how far above black a covered sensor may read
constexpr int64_t kShortestLookInterval = 200 * kMillisecond;
constexpr int64_t kDecodeInterval = 5 * kSecond;

// Spread evenly over 0 to 1, however few turns are taken.
double scattered(uint32_t turn) { return static_cast<uint32_t>(turn * 2654435769U) / 4294967296.0; }

int sampled_row(const ConstImage& picture, uint32_t turn, int index) {
  return static_cast<int>((index + scattered(turn)) * picture.size.height / kSampledRows);
}

// The first plane has the luma, or all three colours.
uint64_t digest_of(const ConstImage& picture, uint32_t turn) {
  const size_t bytes = row_bytes(picture.format, 0, picture.size.width);
  uint64_t digest = 0;
  for (int i = 0; i < kSampledRows; ++i) {
    const uint8_t* row = picture.plane[0] + sampled_row(picture, turn, i) * picture.stride[0];
    digest = digest * 31 + std::hash<std::string_view>()({reinterpret_cast<const char*>(row), bytes});
  }
  return digest;
}

// A deep sensor may use only a sliver of its range, so for it the noise counts in its own numbers.
int brightest_black(PixelFormat format, Range range, const Development& development) {
  if (!is_bayer(format)) return (range == Range::kLimited ? 16 : 0) + kSensorNoise;
  constexpr int kStepsBelowGamma = 255;  // one of these becomes about kSensorNoise steps above it
  return development.black_level + (development.white_level - development.black_level) / kStepsBelowGamma;
}

bool is_dark(const ConstImage& picture, Range range, const Tuning& tuning, uint32_t turn) {
  const FormatInfo& format = info_of(picture.format);
  const int components = format.model == ColourModel::kRgb ? 3 : 1;
  const auto most = static_cast<uint32_t>(brightest_black(picture.format, range, tuning.development));
  const Unpacking unpacking = unpacking_of(picture.format, tuning.sample_shift);
  // An odd step meets both colours of a Bayer row.
  const int step = picture.size.width / kSampledColumns | 1;
  int seen = 0, bright = 0;
  for (int i = 0; i < kSampledRows; ++i) {
    const uint8_t* row = picture.plane[0] + sampled_row(picture, turn, i) * picture.stride[0];
    for (int x = 0; x < picture.size.width; x += step, ++seen) {
      bool is_bright = false;
      for (int c = 0; c < components && !is_bright; ++c) {
        const Component component = format.components[c];
        is_bright = unpack_sample(unpacking, row + component.offset, c, component.step, x) > most;
      }
      bright += is_bright ? 1 : 0;
    }
  }
  return bright <= seen / 500;  // hot pixels
}

}  // namespace

bool PictureCheck::Streak::extend(bool found, int64_t now_ns, int64_t enough_ns) {
  constexpr int kEnoughLooks = 2;
  if (!found || looks == 0) since_ns = now_ns;
  looks = found ? std::min(looks + 1, kEnoughLooks) : 0;
  return looks == kEnoughLooks && now_ns - since_ns >= enough_ns;
}

// The interval varies, or a loop of just that length would look frozen.
bool PictureCheck::due(int64_t now_ns, bool needs_decoding) const {
  const auto extra = static_cast<int64_t>(scattered(turn_) * kShortestLookInterval / 2);
  return now_ns - last_ns_ >= (needs_decoding ? kDecodeInterval : kShortestLookInterval) + extra;
}

PictureState PictureCheck::look(const ConstImage& picture, Range range, int64_t now_ns,
                                const Tuning& tuning) {
  const bool frozen = still_.extend(turn_ != 0 && digest_of(picture, turn_) == digest_, now_ns, kFrozenAfter);
  digest_ = digest_of(picture, ++turn_);
  last_ns_ = now_ns;
  const bool black = dark_.extend(is_dark(picture, range, tuning, turn_), now_ns, kBlackAfter);
  if (black) return PictureState::kBlack;
  return frozen ? PictureState::kFrozen : PictureState::kOk;
}

}  // namespace fc
