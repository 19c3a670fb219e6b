// The stages for real samples, as plain loops that compilers vectorise.
#pragma once

#include "kernels/cpu/stage_loops.hpp"

namespace fc::cpu::loops {

FC_LOOP uint16_t word_at(const uint8_t* row, ptrdiff_t x) {
  uint16_t word = 0;
  std::memcpy(&word, row + 2 * x, sizeof word);
  return word;
}

template <int kStep>
FC_LOOP void read_bytes(const uint8_t* bytes, int count, uint16_t* __restrict out) {
  for (int i = 0; i < count; ++i) out[i] = bytes[i * kStep];
}

template <int kComponent>
FC_LOOP void read_rgb565(const uint8_t* words, int count, uint16_t* __restrict out) {
  for (int i = 0; i < count; ++i) out[i] = component_of_rgb565(word_at(words, i), kComponent);
}

// No compiler vectorises steps of five bytes, so a group's four samples share one 64-bit word instead.
FC_LOOP void read_mipi10_groups(const uint8_t* groups, int count, uint16_t* __restrict out) {
  constexpr uint64_t kToEachSample = 1 | uint64_t{1} << 14 | uint64_t{1} << 28 | uint64_t{1} << 42;
  for (ptrdiff_t n = 0; n < count; ++n) {
    uint32_t bytes = 0;
    std::memcpy(&bytes, groups + 5 * n, sizeof bytes);
    const uint64_t pairs = (bytes | uint64_t{bytes} << 16) & 0x0000FFFF0000FFFF;
    const uint64_t tops = (pairs | pairs << 8) & 0x00FF00FF00FF00FF;
    const uint64_t samples = tops << 2 | (groups[5 * n + 4] * kToEachSample & 0x0003000300030003);
    std::memcpy(out + 4 * n, &samples, sizeof samples);
  }
}

FC_LOOP void read_mipi12_groups(const uint8_t* groups, int count, uint16_t* __restrict out) {
  for (ptrdiff_t n = 0; n < count; ++n) {
    out[2 * n] = groups[3 * n] << 4 | (groups[3 * n + 2] & 15);
    out[2 * n + 1] = groups[3 * n + 1] << 4 | groups[3 * n + 2] >> 4;
  }
}

FC_LOOP void read_mipi(Packing packing, const uint8_t* row, int first, int count, uint16_t* out) {
  const int group = packing == Packing::kMipi10 ? 4 : 2;
  int done = 0;
  for (; done < count && (first + done) % group != 0; ++done)
    out[done] = stored_bits(packing, row, first + done);
  const int groups = (count - done) / group;
  const uint8_t* start = row + (first + done) / group * (group + 1);
  if (packing == Packing::kMipi10) {
    read_mipi10_groups(start, groups, out + done);
  } else {
    read_mipi12_groups(start, groups, out + done);
  }
  for (done += groups * group; done < count; ++done) out[done] = stored_bits(packing, row, first + done);
}

FC_LOOP void read_samples(const SampleRow& row, int first, int count, uint16_t* __restrict out) {
  const uint8_t* start = row.start + first * row.step;
  const int shift = row.how.shift;
  const auto largest = static_cast<uint16_t>(row.how.largest);
  switch (row.how.packing) {
    case Packing::kPlain:
      if (row.step == 1) return read_bytes<1>(start, count, out);
      return row.step == 2 ? read_bytes<2>(start, count, out) : read_bytes<4>(start, count, out);
    case Packing::kWords:
      for (int i = 0; i < count; ++i) out[i] = word_at(start, i) >> shift & largest;
      return;
    case Packing::kBigEndianWords:
      for (int i = 0; i < count; ++i) out[i] = __builtin_bswap16(word_at(start, i));
      return;
    case Packing::kMipi10:
      return read_mipi(Packing::kMipi10, row.start, first, count, out);
    case Packing::kMipi12:
      return read_mipi(Packing::kMipi12, row.start, first, count, out);
    case Packing::kRgb565:
      if (row.component == 0) return read_rgb565<0>(start, count, out);
      return row.component == 1 ? read_rgb565<1>(start, count, out) : read_rgb565<2>(start, count, out);
  }
}

FC_LOOP void add_samples(const uint16_t* samples, float weight, bool add, int count, float* __restrict sums) {
  if (add) {
    for (int i = 0; i < count; ++i) sums[i] += weight * samples[i];
  } else {
    for (int i = 0; i < count; ++i) sums[i] = weight * samples[i];
  }
}

FC_LOOP void spread_chroma(const float* samples, bool is_centred, int count, float* __restrict out) {
  const float of_earlier = share_of_other(/*is_odd=*/false, is_centred);
  const float of_later = share_of_other(/*is_odd=*/true, is_centred);
  for (ptrdiff_t i = 0; i < count; ++i) {
    out[2 * i] = samples[i] + of_earlier * (samples[i - 1] - samples[i]);
    out[2 * i + 1] = samples[i] + of_later * (samples[i + 1] - samples[i]);
  }
}

FC_LOOP void tone(const ToneCurve& curve, int count, Line<float>& line) {
  const ToneCurve k = curve;
  if (k.colormap == Colormap::kGray) {
    for (int i = 0; i < count; ++i) {
      line.at[0][i] = windowed(k, line.at[0][i]);
      line.at[1][i] = line.at[2][i] = 0;
    }
    return;
  }
  const Palette& palette = k.colormap == Colormap::kTurbo ? kTurboPalette : kInfernoPalette;
  uint32_t colours[kStripPixels];
  for (int i = 0; i < count; ++i) colours[i] = false_colour(k, palette, line.at[0][i]);
  for (int c = 0; c < 3; ++c) {
    for (int i = 0; i < count; ++i) line.at[c][i] = component_of_colour(colours[i], c);
  }
}

FC_LOOP void store_words(const float* in, int count, uint16_t* __restrict out) {
  for (int i = 0; i < count; ++i) out[i] = round_to_word(in[i]);
}

}  // namespace fc::cpu::loops
