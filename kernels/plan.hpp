// A job worked out into plain numbers, from which any back end can do any pair of formats with no template.
// C++14: CUDA code includes this. Device code cannot read the format table, but can take a Plan by value.
//
// An output pixel inside `target`, at (i, j) from its corner, is:
//   1. Swap i and j if `transpose`.
//   2. Unscaled: the three samples at (source_of(x, i), source_of(y, j)). Scaled: each component's sum over
//      taps_of(x, i) and taps_of(y, j), not rounded. sample_at defines a sample.
//   3. Unscaled and 8-bit: map_bytes. Otherwise map_floats, then round_to_byte or normalise.
//   4. nv12 stores mean_of_four of the chroma bytes of two rows: see rows_sharing_chroma.
//      A pixel of 4 bytes ends in 255.
#pragma once

#include "kernels/job.hpp"
#include "kernels/sampling.hpp"

namespace fc {

// Sample (x, y) is at base + plane_row(y) * stride + (x >> shift_x) * step.
template <class Byte>
struct Channel {
  Byte* base;
  size_t stride;
  int step, shift_x, shift_y;
};

struct Plan {
  // Y, Cb, Cr or R, G, B. Gray has its one channel three times, and maps that ignore the last two.
  // An input's samples are bytes, because is_valid() admits no others.
  Channel<const uint8_t> input[3], previous[3];
  Channel<uint8_t> output[3];
  SampleFormat output_sample;
  ColourModel input_model, output_model;
  Size input_size, output_size;

  // A picture of one row is progressive, and adaptive with no previous frame is bob.
  Deinterlace deinterlace;
  int shown;

  Axis x, y;  // the input's
  bool transpose, scaled;
  bool keeps_fields;  // the output is as interlaced as the input
  Rect target;

  FixedMap fixed;
  FloatMap real;
  uint8_t pad[3];           // in the output's components; floats normalise it
  float gain[3], shift[3];  // for normalise
};

// Whether the formats can be converted, the sizes are within the limits and the rectangles within the
// pictures.
bool is_valid(const Job& job);

// `job` must be valid.
Plan make_plan(const Job& job);

// Whether row `y` of the input is computed rather than read.
FC_HOST_DEVICE bool is_interpolated(const Plan& plan, int y) {
  return plan.deinterlace >= Deinterlace::kBob && (y & 1) != plan.shown;
}

FC_HOST_DEVICE const uint8_t* channel_row(const Plan& plan, const Channel<const uint8_t>& channel, int y) {
  const bool interlaced = plan.deinterlace != Deinterlace::kNone;
  return channel.base + plane_row(y, channel.shift_y, interlaced, plan.input_size.height) * channel.stride;
}

FC_HOST_DEVICE Column column_at(const Plan& plan, const Channel<const uint8_t>& channel, int byte, int y) {
  return {channel_row(plan, channel, row_above(y))[byte], channel_row(plan, channel, y)[byte],
          channel_row(plan, channel, row_below(y, plan.input_size.height))[byte]};
}

// Component `c` of pixel (x, y) of the deinterlaced input.
FC_HOST_DEVICE uint8_t sample_at(const Plan& plan, int c, int x, int y) {
  const int byte = (x >> plan.input[c].shift_x) * plan.input[c].step;
  if (!is_interpolated(plan, y)) return channel_row(plan, plan.input[c], y)[byte];
  const Column now = column_at(plan, plan.input[c], byte, y);
  if (plan.deinterlace == Deinterlace::kBob) return bob(now.above, now.below);
  return adapt(now, column_at(plan, plan.previous[c], byte, y));
}

// From 0..255 to what a float output holds.
FC_HOST_DEVICE float normalise(const Plan& plan, int c, float value) {
  return value * plan.gain[c] + plan.shift[c];
}

}  // namespace fc
