// The stages of back_ends.hpp as plain loops, written so that compilers vectorise them.
#pragma once

#include <cstring>

#include "kernels/cpu/back_ends.hpp"

#define FC_LOOP inline __attribute__((always_inline))

namespace fc::cpu::loops {

FC_LOOP void bob(const uint8_t* above, const uint8_t* below, int count, uint8_t* __restrict out) {
  for (int i = 0; i < count; ++i) out[i] = fc::bob(above[i], below[i]);
}

FC_LOOP void adapt(ColumnRows now, ColumnRows before, int count, uint8_t* __restrict out) {
  for (int i = 0; i < count; ++i) {
    out[i] = fc::adapt({now.above[i], now.woven[i], now.below[i]},
                       {before.above[i], before.woven[i], before.below[i]});
  }
}

FC_LOOP void blend_rows(const uint8_t* a, float weight_a, const uint8_t* b, float weight_b, bool add,
                        int count, float* __restrict sums) {
  if (add) {
    for (int i = 0; i < count; ++i) sums[i] += weight_a * a[i] + weight_b * b[i];
  } else {
    for (int i = 0; i < count; ++i) sums[i] = weight_a * a[i] + weight_b * b[i];
  }
}

template <int kStep>
FC_LOOP void unpack_by(const uint8_t* samples, int shift, int count, uint8_t* __restrict out) {
  if (shift == 0) {
    for (int i = 0; i < count; ++i) out[i] = samples[i * kStep];
  } else {
    for (int i = 0; i < (count + 1) / 2; ++i) out[2 * i] = out[2 * i + 1] = samples[i * kStep];
  }
}

FC_LOOP void unpack(const uint8_t* samples, int step, int shift, int count, uint8_t* out) {
  if (step == 1) return unpack_by<1>(samples, shift, count, out);
  if (step == 2) return unpack_by<2>(samples, shift, count, out);
  if (step == 3) return unpack_by<3>(samples, shift, count, out);
  unpack_by<4>(samples, shift, count, out);
}

FC_LOOP void resample(const float* sums, const StripTaps& taps, int count, float* __restrict out) {
  const float body = taps.body;
  const int step = taps.step;
  if (body == 0) {
    for (int i = 0; i < count; ++i) {
      out[i] = taps.head[i] * sums[taps.first[i]] + taps.tail[i] * sums[taps.last[i]];
    }
    return;
  }
  for (int i = 0; i < count; ++i) {
    float sum = taps.head[i] * sums[taps.first[i]] + taps.tail[i] * sums[taps.last[i]];
    for (int at = taps.first[i] + step; at < taps.last[i]; at += step) sum += body * sums[at];
    out[i] = sum;
  }
}

FC_LOOP void map_bytes(const FixedMap& map, const Line<uint8_t>& in, int rows, int count,
                       Line<uint8_t>& __restrict out) {
  const FixedMap k = map;
  for (int r = 0; r < rows; ++r) {
    for (int i = 0; i < count; ++i) out.at[r][i] = fc::map_bytes(k, r, in.at[0][i], in.at[1][i], in.at[2][i]);
  }
}

FC_LOOP void map_floats(const FloatMap& map, const Line<float>& in, int rows, int count,
                        Line<float>& __restrict out) {
  const FloatMap k = map;
  for (int r = 0; r < rows; ++r) {
    for (int i = 0; i < count; ++i)
      out.at[r][i] = fc::map_floats(k, r, in.at[0][i], in.at[1][i], in.at[2][i]);
  }
}

FC_LOOP void widen(const Line<uint8_t>& in, int rows, int count, Line<float>& __restrict out) {
  for (int r = 0; r < rows; ++r) {
    for (int i = 0; i < count; ++i) out.at[r][i] = in.at[r][i];
  }
}

FC_LOOP void narrow(const Line<float>& in, int rows, int count, Line<uint8_t>& __restrict out) {
  for (int r = 0; r < rows; ++r) {
    for (int i = 0; i < count; ++i) out.at[r][i] = round_to_byte(in.at[r][i]);
  }
}

FC_LOOP void pack(const uint8_t* a, const uint8_t* b, const uint8_t* c, int step, int count,
                  uint8_t* __restrict out) {
  if (step == 3) {
    for (ptrdiff_t i = 0; i < count; ++i) {
      out[3 * i] = a[i];
      out[3 * i + 1] = b[i];
      out[3 * i + 2] = c[i];
    }
    return;
  }
  for (ptrdiff_t i = 0; i < count; ++i) {
    const uint32_t pixel = a[i] | b[i] << 8 | c[i] << 16 | 0xFFU << 24;
    std::memcpy(out + 4 * i, &pixel, sizeof pixel);
  }
}

FC_LOOP void pack_chroma(const Line<uint8_t>& upper, const Line<uint8_t>& lower, int count,
                         uint8_t* __restrict out) {
  for (int x = 0; x < 2 * count; x += 2) {
    out[x] = mean_of_four(upper.at[1][x], upper.at[1][x + 1], lower.at[1][x], lower.at[1][x + 1]);
    out[x + 1] = mean_of_four(upper.at[2][x], upper.at[2][x + 1], lower.at[2][x], lower.at[2][x + 1]);
  }
}

FC_LOOP void store_floats(const float* in, float gain, float shift, int count, float* __restrict out) {
  for (int i = 0; i < count; ++i) out[i] = in[i] * gain + shift;
}

// IEEE binary16, to nearest even, with no branch. Too large a value becomes infinity.
FC_LOOP uint16_t to_half(float value) {
  int32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  const int32_t sign = (bits >> 16) & 0x8000;
  constexpr int32_t kTooLarge = (127 + 16) << 23;
  constexpr int32_t kLeastNormal = (127 - 14) << 23;
  bits &= INT32_MAX;
  bits = bits < kTooLarge ? bits : kTooLarge;
  // Adding 2^13 times the value's own power of two makes the processor round to 11 bits.
  const int32_t power = (bits > kLeastNormal ? bits : kLeastNormal) & 0x7f800000;
  const int32_t rounder_bits = power + (13 << 23);
  float sum = 0;
  float rounder = 0;
  std::memcpy(&sum, &bits, sizeof sum);
  std::memcpy(&rounder, &rounder_bits, sizeof rounder);
  sum += rounder;
  std::memcpy(&bits, &sum, sizeof bits);
  return static_cast<uint16_t>(sign | (((power - kLeastNormal) >> 13) + (bits - rounder_bits)));
}

FC_LOOP void store_halves(const float* in, float gain, float shift, int count, uint16_t* __restrict out) {
  for (int i = 0; i < count; ++i) out[i] = to_half(in[i] * gain + shift);
}

}  // namespace fc::cpu::loops
