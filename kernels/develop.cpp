#include "kernels/develop.hpp"

#include <algorithm>

#include "core/limits.hpp"

namespace fc {
namespace {

GammaCurve curve_of(float gamma) {
  constexpr GammaCurve kSrgb{0.0031308F, 12.92F, 1.055F, 1 / 2.4F, -0.055F};
  return gamma == kSrgbGamma ? kSrgb : GammaCurve{0, 0, 1, 1 / gamma, 0};
}

bool is_valid(const Development& development) {
  const float gamma = development.gamma;
  const bool has_curve = gamma == kSrgbGamma || (gamma >= kLeastGamma && gamma <= kMostGamma);
  return development.black_level >= 0 && development.black_level < development.white_level &&
         development.gains.red > 0 && development.gains.blue > 0 && has_curve;
}

}  // namespace

bool is_valid(const DevelopJob& job) {
  const PixelFormat from = job.input.format, to = job.output.format;
  const bool has_formats = is_bayer(from) && (to == PixelFormat::kRgba || to == PixelFormat::kBgra);
  const auto is_side = [](int pixels) { return pixels > 0 && pixels <= kMaxSide && pixels % 2 == 0; };
  const Size size = job.input.size;
  const bool has_size = is_side(size.width) && is_side(size.height) && job.output.size == size;
  const bool is_aligned = (reinterpret_cast<uintptr_t>(job.output.plane[0]) | job.output.stride[0]) % 4 == 0;
  return has_formats && has_size && is_aligned && is_possible_shift(from, job.sample_shift) &&
         is_valid(job.development);
}

DevelopPlan make_plan(const DevelopJob& job) {
  const Development& development = job.development;
  const Site red = info_of(job.input.format).red;
  DevelopPlan plan{job.input.plane[0], job.output.plane[0], job.input.stride[0], job.output.stride[0],
                   job.input.size};
  plan.first_lead_row = red.x == red.y ? 0 : -1;
  plan.unpacking = unpacking_of(job.input.format, job.sample_shift);
  plan.black = static_cast<float>(development.black_level);
  plan.gamma = curve_of(development.gamma);

  const float gains[3] = {development.gains.red, 1, development.gains.blue};
  const float ceiling = *std::min_element(gains, gains + 3);
  const auto span = static_cast<float>(development.white_level - development.black_level);
  for (int place = 0; place < 3; ++place) {
    const int colour = red.x == 0 ? place : 2 - place;
    plan.gain[place] = gains[colour] / (ceiling * span);
    for (int row = 0; row < 3; ++row) {
      const int byte = info_of(job.output.format).components[row].offset;
      plan.matrix[byte][place] = development.matrix[row][colour] * ceiling;
    }
  }
  return plan;
}

}  // namespace fc
