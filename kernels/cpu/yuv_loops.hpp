// Rows of gray and nv12 outputs straight from rows of YUV, as plain loops that compilers vectorise.
#pragma once

#include <algorithm>

#include "kernels/cpu/stage_loops.hpp"

namespace fc::cpu::loops {

// Byte kOffset of the i-th pair of bytes. Loading whole pairs spares the compiler a loop with gaps.
template <int kOffset>
FC_LOOP uint8_t byte_of_pair(const uint8_t* pairs, size_t i) {
  uint16_t pair = 0;
  std::memcpy(&pair, pairs + 2 * i, sizeof pair);
  return static_cast<uint8_t>(pair >> 8 * kOffset);
}

// It is mean_of_four() of two pairs of equal samples.
FC_LOOP uint8_t mean_of_two(uint8_t a, uint8_t b) { return static_cast<uint8_t>((a + b + 1) >> 1); }

template <int kOffset>
FC_LOOP void pick_luma_at(const uint8_t* pairs, size_t count, uint8_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = byte_of_pair<kOffset>(pairs, i);
}

FC_LOOP void pick_luma(const uint8_t* pairs, int offset, size_t count, uint8_t* out) {
  if (offset == 0) return pick_luma_at<0>(pairs, count, out);
  pick_luma_at<1>(pairs, count, out);
}

// It gives the bytes of map_bytes(), in lanes of half the width.
FC_LOOP void expand_range(uint8_t* luma, size_t count) {
  constexpr uint8_t kBlack = 16, kWhite = 235;
  // 255 / 219 is 1 + 12 / 73. Compilers would divide in 32 bits, and this is exact for every step.
  constexpr uint16_t kSeventyThirdOf65536 = 898;
  for (size_t i = 0; i < count; ++i) {
    const uint8_t step = std::min(std::max(luma[i], kBlack), kWhite) - kBlack;
    const auto excess = static_cast<uint16_t>(step * 12 + 73 / 2);
    luma[i] = static_cast<uint8_t>(step + (uint32_t{excess} * kSeventyThirdOf65536 >> 16));
  }
}

template <int kLuma>
FC_LOOP void split_packed_at(const uint8_t* upper, const uint8_t* lower, size_t count,
                             uint8_t* __restrict upper_luma, uint8_t* __restrict lower_luma,
                             uint8_t* __restrict chroma) {
  for (size_t i = 0; i < count; ++i) {
    upper_luma[i] = byte_of_pair<kLuma>(upper, i);
    lower_luma[i] = byte_of_pair<kLuma>(lower, i);
    chroma[i] = mean_of_two(byte_of_pair<1 - kLuma>(upper, i), byte_of_pair<1 - kLuma>(lower, i));
  }
}

FC_LOOP void split_packed(TwoRows<const uint8_t> in, int luma_offset, size_t count, TwoRows<uint8_t> luma,
                          uint8_t* chroma) {
  if (luma_offset == 0) return split_packed_at<0>(in.upper, in.lower, count, luma.upper, luma.lower, chroma);
  split_packed_at<1>(in.upper, in.lower, count, luma.upper, luma.lower, chroma);
}

FC_LOOP void mean_of_planes(TwoRows<const uint8_t> cb, TwoRows<const uint8_t> cr, size_t count,
                            uint8_t* __restrict out) {
  for (size_t i = 0; i < count / 2; ++i) {
    out[2 * i] = mean_of_two(cb.upper[i], cb.lower[i]);
    out[2 * i + 1] = mean_of_two(cr.upper[i], cr.lower[i]);
  }
}

FC_LOOP void swap_pairs(uint8_t* pairs, size_t count) {
  for (size_t i = 0; i < count; i += 2) std::swap(pairs[i], pairs[i + 1]);
}

}  // namespace fc::cpu::loops
