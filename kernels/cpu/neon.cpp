// The NEON back end: 16 pixels a block.
#ifdef __aarch64__

#include <arm_neon.h>

#include "kernels/cpu/back_ends.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/pixel_access.hpp"

namespace fc::cpu {
namespace neon {
namespace {

constexpr int kBlockPixels = 16;

struct YuvBlock {
  uint8x8_t y_even, y_odd, cb, cr;  // a lane for each pair of pixels
};
struct RgbBlock {
  uint8x16_t r, g, b;
};

template <PixelFormat kFormat>
struct Reader;
template <PixelFormat kFormat>
struct Writer;

template <>
struct Reader<PixelFormat::kUyvy> {
  static YuvBlock read(const ConstImage& image, size_t x, int y) {
    const uint8x8x4_t pairs = vld4_u8(row_of(image, 0, y) + x * 2);
    return {pairs.val[1], pairs.val[3], pairs.val[0], pairs.val[2]};
  }
};

template <>
struct Writer<PixelFormat::kRgba> {
  static void write(const Image& image, size_t x, int y, const RgbBlock& block) {
    const uint8x16x4_t pixels = {{block.r, block.g, block.b, vdupq_n_u8(255)}};
    vst4q_u8(row_of(image, 0, y) + x * 4, pixels);
  }
};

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

inline RgbBlock to_rgb(const YuvBlock& p, const YuvToRgb& k) {
  const Wide even = times(widen(p.y_even), k.y);
  const Wide odd = times(widen(p.y_odd), k.y);
  const Wide cb = widen(p.cb);
  const Wide cr = widen(p.cr);
  return {channel(even, odd, add_product(splat(k.r_bias), cr, k.r_cr)),
          channel(even, odd, add_product(add_product(splat(k.g_bias), cb, k.g_cb), cr, k.g_cr)),
          channel(even, odd, add_product(splat(k.b_bias), cb, k.b_cb))};
}

template <PixelFormat kInput, PixelFormat kOutput>
void convert_blocks(const Job& job, size_t columns) {
  // Copies, because a store of bytes could alias the job and force it to be read again.
  const ConstImage input = job.input;
  const Image output = job.output;
  const YuvToRgb k = yuv_to_rgb(job.colour);
  for (int y = 0; y < output.size.height; ++y) {
    for (size_t x = 0; x < columns; x += kBlockPixels) {
      Writer<kOutput>::write(output, x, y, to_rgb(Reader<kInput>::read(input, x, y), k));
    }
  }
}

}  // namespace
}  // namespace neon

int convert_blocks_neon(const Job& job) {
  const int columns = job.output.size.width / neon::kBlockPixels * neon::kBlockPixels;
  const bool converted = with_formats(job, [&](auto input, auto output) {
    neon::convert_blocks<decltype(input)::value, decltype(output)::value>(job, columns);
  });
  return converted ? columns : 0;
}

}  // namespace fc::cpu

#endif
