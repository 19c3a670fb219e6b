#include "core/pixel_format.hpp"

#include <utility>

namespace fc {

PixelFormat with_red_and_blue_swapped(PixelFormat format) {
  using F = PixelFormat;
  constexpr std::pair<F, F> kTwins[] = {{F::kUyvy, F::kVyuy}, {F::kYuyv, F::kYvyu}, {F::kNv16, F::kNv61},
                                        {F::kNv12, F::kNv21}, {F::kNv24, F::kNv42}, {F::kI420, F::kYv12},
                                        {F::kRgb, F::kBgr},   {F::kRgba, F::kBgra}, {F::kRgbx, F::kBgrx}};
  for (const auto& [one, other] : kTwins) {
    if (format == one) return other;
    if (format == other) return one;
  }
  if (!is_bayer(format)) return format;
  const FormatInfo& own = info_of(format);
  for (const FormatInfo& other : kFormats) {
    const bool is_opposite = other.red.x != own.red.x && other.red.y != own.red.y;
    if (is_bayer(other.format) && other.sample == own.sample && is_opposite) return other.format;
  }
  return format;
}

}  // namespace fc
