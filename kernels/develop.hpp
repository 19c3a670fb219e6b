// The development of a Bayer picture, described for any back end. C++14: CUDA code includes this.
#pragma once

#include "core/image.hpp"
#include "core/rendering.hpp"
#include "kernels/packing.hpp"

namespace fc {

// The input has an even width and height, and any alignment. The output is rgba or bgra of the same size,
// with its rows on multiples of 4 bytes.
struct DevelopJob {
  ConstImage input;
  Image output;
  int sample_shift = 0;
  Development development;
};

bool is_valid(const DevelopJob& job);

// level = 255 * (x <= toe_end ? toe_slope * x : scale * x^exponent + offset)
struct GammaCurve {
  float toe_end, toe_slope, scale, exponent, offset;
};

// All four Bayer orders are one to a back end. A lead row has the lead colour at even columns and green
// between them. The rows between lead rows have green and the trail colour. Arrays of three are in the order
// lead, green, trail.
struct DevelopPlan {
  const uint8_t* input;
  uint8_t* output;
  size_t input_stride, output_stride;
  Size size;
  int first_lead_row;  // 0, or -1 if row 0 is a trail row
  Unpacking unpacking;
  float black;
  float gain[3];       // from a sample above black to 1, where the first colour saturates
  float matrix[3][3];  // from those to the bytes of a pixel, in memory order
  GammaCurve gamma;
};

// `job` must be valid.
DevelopPlan make_plan(const DevelopJob& job);

// Reflects a position at the first and the last pixel, which keeps its colour. `length` is 2 or more.
FC_HOST_DEVICE int mirrored(int position, int length) {
  while (position < 0 || position >= length)
    position = position < 0 ? -position : 2 * (length - 1) - position;
  return position;
}

FC_HOST_DEVICE float clamp_to_unit(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return clamp_from_zero(value, 1);
#endif
}

}  // namespace fc
