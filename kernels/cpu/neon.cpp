// The NEON back end.
#ifdef __aarch64__

#include <arm_neon.h>

#include <algorithm>

#include "kernels/cpu/vector_rows.hpp"

namespace fc::cpu::neon {
namespace {

// Eight 32-bit lanes.
struct Wide {
  int32x4_t low, high;
};

inline Wide widen(uint8x8_t bytes) {
  const uint16x8_t words = vmovl_u8(bytes);
  return {vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(words))),
          vreinterpretq_s32_u32(vmovl_high_u16(words))};
}

inline Wide splat(int32_t value) { return {vdupq_n_s32(value), vdupq_n_s32(value)}; }

inline Wide times(Wide lanes, int32_t factor) {
  return {vmulq_n_s32(lanes.low, factor), vmulq_n_s32(lanes.high, factor)};
}

inline Wide add_product(Wide sum, Wide lanes, int32_t factor) {
  return {vmlaq_n_s32(sum.low, lanes.low, factor), vmlaq_n_s32(sum.high, lanes.high, factor)};
}

// Adds and keeps the upper 16 bits; then drops the rest of the fraction and clamps.
inline uint8x8_t sum_to_bytes(Wide luma, Wide chroma) {
  const int16x8_t upper = vaddhn_high_s32(vaddhn_s32(luma.low, chroma.low), luma.high, chroma.high);
  return vqshrun_n_s16(upper, kFractionBits - 16);
}

inline uint8x16_t channel(Wide luma_even, Wide luma_odd, Wide chroma) {
  const uint8x8x2_t pixels = vzip_u8(sum_to_bytes(luma_even, chroma), sum_to_bytes(luma_odd, chroma));
  return vcombine_u8(pixels.val[0], pixels.val[1]);
}

// A block's luma comes as its even pixels and then its odd ones, and its chroma as Cb and then Cr.
template <int kPlanes>
class Reader {
 public:
  explicit Reader(const YuvLayout& layout)
      : luma_(mask(layout.y_offset, layout.y_offset + kStep / 2)),
        chroma_(mask(layout.cb_offset, layout.cr_offset)) {}

  uint8x16_t luma(const uint8_t* row, size_t x) const { return pick(row + x * (kStep / 2), luma_); }

  uint8x16_t chroma(const YuvRows& rows, size_t x) const {
    if (kPlanes == 3) return vcombine_u8(vld1_u8(rows.cb + x / 2), vld1_u8(rows.cr + x / 2));
    return pick(rows.cb + x * (kStep / 2), chroma_);
  }

 private:
  static constexpr int kStep = kPlanes == 1 ? 4 : 2;  // bytes from one pair of pixels to the next

  static uint8x16_t mask(int first, int second) {
    const uint8x8_t pairs = vmul_u8(vcreate_u8(0x0706050403020100), vdup_n_u8(kStep));
    return vcombine_u8(vadd_u8(pairs, vdup_n_u8(first)), vadd_u8(pairs, vdup_n_u8(second)));
  }
  static uint8x16_t pick(const uint8_t* bytes, uint8x16_t indices) {
    if (kPlanes > 1) return vqtbl1q_u8(vld1q_u8(bytes), indices);
    const uint8x16x2_t block = {{vld1q_u8(bytes), vld1q_u8(bytes + 16)}};
    return vqtbl2q_u8(block, indices);
  }

  uint8x16_t luma_, chroma_;
};

template <int kPixelBytes>
void write(uint8_t* bytes, uint8x16_t r, uint8x16_t g, uint8x16_t b) {
  if (kPixelBytes == 4) {
    const uint8x16x4_t pixels = {{r, g, b, vdupq_n_u8(255)}};
    vst4q_u8(bytes, pixels);
  } else {
    const uint8x16x3_t pixels = {{r, g, b}};
    vst3q_u8(bytes, pixels);
  }
}

template <int kPlanes, int kPixelBytes>
void convert_blocks(const YuvLayout& layout, const YuvRows& given) {
  // Copies, because a store of bytes could alias the originals and force them to be read again.
  const YuvRows rows = given;
  const YuvToRgb k = layout.k;
  const Reader<kPlanes> reader(layout);
  const size_t last = rows.width - kBlockPixels;
  for (size_t x = 0;; x = std::min(x + kBlockPixels, last)) {
    const uint8x16_t chroma = reader.chroma(rows, x);
    const Wide cb = widen(vget_low_u8(chroma)), cr = widen(vget_high_u8(chroma));
    const Wide r = add_product(splat(k.r_bias), cr, k.r_cr);
    const Wide g = add_product(add_product(splat(k.g_bias), cb, k.g_cb), cr, k.g_cr);
    const Wide b = add_product(splat(k.b_bias), cb, k.b_cb);
    for (int row = 0; row < 2; ++row) {
      const uint8x16_t luma = reader.luma(rows.y[row], x);
      const Wide even = times(widen(vget_low_u8(luma)), k.y), odd = times(widen(vget_high_u8(luma)), k.y);
      write<kPixelBytes>(rows.out[row] + x * kPixelBytes, channel(even, odd, r), channel(even, odd, g),
                         channel(even, odd, b));
      if (kPlanes == 1 || rows.count == 1) break;
    }
    if (x == last) return;
  }
}

template <int kPixelBytes>
constexpr ConvertRows kByPlanes[] = {convert_blocks<1, kPixelBytes>, convert_blocks<2, kPixelBytes>,
                                     convert_blocks<3, kPixelBytes>};

// A block's samples as four bytes for each pair of pixels.
template <int kPlanes>
uint8x16x2_t interleaved(const WeightedRow& row, size_t x) {
  if (kPlanes == 1) return {{vld1q_u8(row.y + x * 2), vld1q_u8(row.y + x * 2 + 16)}};
  if (kPlanes == 2) return vzipq_u8(vld1q_u8(row.y + x), vld1q_u8(row.cb + x));
  const uint8x8x2_t chroma = vzip_u8(vld1_u8(row.cb + x / 2), vld1_u8(row.cr + x / 2));
  return vzipq_u8(vld1q_u8(row.y + x), vcombine_u8(chroma.val[0], chroma.val[1]));
}

template <int kPlanes>
void weigh_blocks(const RowTaps& taps, int16_t* sums) {
  const size_t last = taps.width - kBlockPixels;
  for (size_t x = 0;; x = std::min(x + kBlockPixels, last)) {
    int16x8_t low[2] = {}, high[2] = {};
    for (int t = 0; t < taps.count; ++t) {
      const uint8x16x2_t block = interleaved<kPlanes>(taps.rows[t], x);
      const int16_t weight = taps.rows[t].weight;
      for (int i = 0; i < 2; ++i) {
        const int8x16_t centred = vreinterpretq_s8_u8(veorq_u8(block.val[i], vdupq_n_u8(128)));
        low[i] = vaddq_s16(low[i], vqrdmulhq_n_s16(vshll_n_s8(vget_low_s8(centred), 8), weight));
        high[i] = vaddq_s16(high[i], vqrdmulhq_n_s16(vshll_high_n_s8(centred, 8), weight));
      }
    }
    for (int i = 0; i < 2; ++i) {
      vst1q_s16(sums + x * 2 + i * 16, low[i]);
      vst1q_s16(sums + x * 2 + i * 16 + 8, high[i]);
    }
    if (x == last) return;
  }
}

// Four pixels, not yet clamped.
struct Colours {
  float32x4_t channel[3];
};

inline Colours weigh_half(const Columns& k, const int16_t* sums, int group, int half) {
  const uint8x16_t order = vld1q_u8(k.order);
  int32x4_t totals[4];  // of a pixel: two parts of luma, then Cb and Cr
  for (int i = 0; i < 4; ++i) {
    const int16_t* runs = sums + k.groups[group].first[half * 4 + i];
    int32x4_t luma = vdupq_n_s32(0), chroma = luma;
    for (int quad = 0; quad < k.quads; ++quad) {
      const int16x8_t run =
          vreinterpretq_s16_u8(vqtbl1q_u8(vreinterpretq_u8_s16(vld1q_s16(runs + quad * 8)), order));
      const int16x8_t weights = vld1q_s16(k.weights[group * k.quads + quad].of[i][half]);
      luma = vmlal_s16(luma, vget_low_s16(run), vget_low_s16(weights));
      chroma = vmlal_high_s16(chroma, run, weights);
    }
    totals[i] = vpaddq_s32(luma, chroma);
  }
  const int32x4x2_t front = vuzpq_s32(totals[0], totals[1]), back = vuzpq_s32(totals[2], totals[3]);
  const int32x4x2_t y_cb = vuzpq_s32(front.val[0], back.val[0]), y_cr = vuzpq_s32(front.val[1], back.val[1]);
  const float32x4_t cb = vcvtq_f32_s32(y_cb.val[1]), cr = vcvtq_f32_s32(y_cr.val[1]);
  const float32x4_t luma =
      vmlaq_n_f32(vdupq_n_f32(k.grey), vcvtq_f32_s32(vaddq_s32(y_cb.val[0], y_cr.val[0])), k.y);
  return {{vmlaq_n_f32(luma, cr, k.r_cr), vmlaq_n_f32(vmlaq_n_f32(luma, cb, k.g_cb), cr, k.g_cr),
           vmlaq_n_f32(luma, cb, k.b_cb)}};
}

inline uint8x8_t to_bytes(float32x4_t low, float32x4_t high) {
  return vqmovun_s16(vmovn_high_s32(vmovn_s32(vcvtnq_s32_f32(low)), vcvtnq_s32_f32(high)));
}

inline void write_floats(uint8_t* out, const Columns& k, int plane, float32x4_t values) {
  const float32x4_t clamped = vminq_f32(vmaxq_f32(values, vdupq_n_f32(0)), vdupq_n_f32(255));
  const float32x4_t normal = vmlaq_n_f32(vdupq_n_f32(k.shift[plane]), clamped, k.gain[plane]);
  if (k.step == 4) return vst1q_u8(out, vreinterpretq_u8_f32(normal));
  vst1_u8(out, vreinterpret_u8_f16(vcvt_f16_f32(normal)));
}

}  // namespace

void convert_rows(const YuvLayout& layout, const YuvRows& rows) {
  (layout.pixel_bytes == 4 ? kByPlanes<4> : kByPlanes<3>)[layout.plane_count - 1](layout, rows);
}

void weigh_rows(const RowTaps& taps, int16_t* sums) {
  if (taps.plane_count == 1) return weigh_blocks<1>(taps, sums);
  if (taps.plane_count == 2) return weigh_blocks<2>(taps, sums);
  weigh_blocks<3>(taps, sums);
}

void weigh_columns(const Columns& columns, const int16_t* sums, uint8_t* const out[kMaxPlanes]) {
  const Columns k = columns;
  for (int group = 0; group < k.group_count; ++group) {
    const Colours low = weigh_half(k, sums, group, 0), high = weigh_half(k, sums, group, 1);
    const size_t at = static_cast<size_t>(k.groups[group].x) * k.step;
    if (k.floats) {
      for (int plane = 0; plane < 3; ++plane) {
        write_floats(out[plane] + at, k, plane, low.channel[plane]);
        write_floats(out[plane] + at + 4 * k.step, k, plane, high.channel[plane]);
      }
      continue;
    }
    const uint8x8x3_t rgb = {{to_bytes(low.channel[0], high.channel[0]),
                              to_bytes(low.channel[1], high.channel[1]),
                              to_bytes(low.channel[2], high.channel[2])}};
    if (k.step == 3) {
      vst3_u8(out[0] + at, rgb);
    } else {
      const uint8x8x4_t rgba = {{rgb.val[0], rgb.val[1], rgb.val[2], vdup_n_u8(255)}};
      vst4_u8(out[0] + at, rgba);
    }
  }
}

}  // namespace fc::cpu::neon

#endif
