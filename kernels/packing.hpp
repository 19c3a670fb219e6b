// Single samples out of rows, however those are packed. C++14: CUDA code includes this.
#pragma once

#include "core/pixel_format.hpp"
#include "kernels/colour_maths.hpp"

namespace fc {

// Sample `x` of a row that has no others between its own. For a word, it is all 16 bits.
FC_HOST_DEVICE uint32_t stored_bits(Packing packing, const uint8_t* row, int x) {
  if (packing == Packing::kPlain) return row[x];
  if (packing == Packing::kBigEndianWords) return row[2 * x] << 8 | row[2 * x + 1];
  if (packing == Packing::kMipi10) {
    const uint8_t* group = row + (x >> 2) * 5;
    return group[x & 3] << 2 | (group[4] >> 2 * (x & 3) & 3);
  }
  if (packing == Packing::kMipi12) {
    const uint8_t* group = row + (x >> 1) * 3;
    return group[x & 1] << 4 | (group[2] >> 4 * (x & 1) & 15);
  }
  return row[2 * x] | row[2 * x + 1] << 8;
}

// Red, green or blue as a byte. Repeating its top bits takes the largest value to 255.
FC_HOST_DEVICE uint32_t component_of_rgb565(uint32_t word, int c) {
  const int bits = c == 1 ? 6 : 5;
  const int lowest_bit = c == 0 ? 11 : c == 1 ? 5 : 0;
  const uint32_t value = word >> lowest_bit & ((1U << bits) - 1);
  return value << (8 - bits) | value >> (2 * bits - 8);
}

// All that a reader needs to know of an input's samples.
struct Unpacking {
  Packing packing;
  int shift;
  uint32_t largest;
};

inline Unpacking unpacking_of(PixelFormat format, int sample_shift) {
  if (!is_sensor_data(format)) return {info_of(format).packing, 0, 255};
  return {info_of(format).packing, sample_shift, static_cast<uint32_t>(largest_sample(format))};
}

inline bool is_possible_shift(PixelFormat format, int sample_shift) {
  return sample_shift >= 0 && sample_shift <= spare_bits(format);
}

// Sample `x` of component `c`, whose row starts at `row`. Bytes lie `step` apart.
FC_HOST_DEVICE uint32_t unpack_sample(const Unpacking& how, const uint8_t* row, int c, int step, int x) {
  if (how.packing == Packing::kPlain) return row[x * step];
  const uint32_t bits = stored_bits(how.packing, row, x);
  if (how.packing == Packing::kRgb565) return component_of_rgb565(bits, c);
  return bits >> how.shift & how.largest;
}

}  // namespace fc
