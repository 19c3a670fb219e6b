// From a deep sensor's numbers to levels and false colours. C++14: CUDA code includes this.
#pragma once

#include "core/rendering.hpp"
#include "kernels/colormaps.hpp"
#include "kernels/colour_maths.hpp"

namespace fc {

struct ToneCurve {
  bool applies;
  Colormap colormap;
  bool zero_is_black;
  float low, gain;
};

// From 0 to 255, not rounded.
FC_HOST_DEVICE float windowed(const ToneCurve& curve, float value) {
  return clamp_from_zero((value - curve.low) * curve.gain, 255);
}

FC_HOST_DEVICE uint32_t false_colour(const ToneCurve& curve, const Palette& palette, float value) {
  if (curve.zero_is_black && value == 0) return 0;
  return palette.colours[round_to_byte(windowed(curve, value))];
}

FC_HOST_DEVICE float component_of_colour(uint32_t colour, int c) {
  return static_cast<float>(static_cast<int32_t>(colour >> (16 - 8 * c) & 255));
}

// A sensor's number, or a mean of several, for gray16. The sum's rounding can take a mean past the largest.
FC_HOST_DEVICE uint16_t round_to_word(float value) {
  const auto rounded = static_cast<int32_t>(value + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
  return static_cast<uint16_t>(rounded < UINT16_MAX ? rounded : UINT16_MAX);
}

}  // namespace fc
