// The AVX2 back end: 16 pixels a block.
#ifdef __x86_64__

#include <immintrin.h>

#include "kernels/cpu/back_ends.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/pixel_access.hpp"

// Marking functions, not the file, keeps AVX2 out of inline functions that the linker shares with other
// files.
#define FC_AVX2 __attribute__((target("avx2")))

namespace fc::cpu {
namespace avx2 {
namespace {

constexpr int kBlockPixels = 16;

// Hardware prefetchers stop at each 4 KiB page, and a frame is far larger than a core's cache.
constexpr size_t kPrefetchPixels = 1024;

// AVX2 interleaves within 128-bit halves. So a block keeps pixels 0-3 and 8-11 in its low half and pixels
// 4-7 and 12-15 in its high half, from where they unpack in order.
struct YuvBlock {
  __m256i y_even, y_odd, cb, cr;  // a 32-bit lane for each pair of pixels
};
struct RgbBlock {
  __m256i r, g, b;  // a 16-bit lane for each pixel, not yet clamped
};

template <PixelFormat kFormat>
struct Reader;
template <PixelFormat kFormat>
struct Writer;

// Widens one byte of every 32-bit lane.
template <int kByte>
FC_AVX2 __m256i byte_of_lanes(__m256i lanes) {
  constexpr int kPick = ~0xff | kByte;  // a set top bit makes the shuffle write zero
  return _mm256_shuffle_epi8(lanes, _mm256_setr_epi32(kPick, kPick + 4, kPick + 8, kPick + 12,  //
                                                      kPick, kPick + 4, kPick + 8, kPick + 12));
}

template <>
struct Reader<PixelFormat::kUyvy> {
  FC_AVX2 static YuvBlock read(const ConstImage& image, size_t x, int y) {
    const uint8_t* bytes = row_of(image, 0, y) + x * 2;
    __builtin_prefetch(bytes + kPrefetchPixels * 2);
    const __m256i pairs = _mm256_permute4x64_epi64(
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes)), _MM_SHUFFLE(3, 1, 2, 0));
    return {byte_of_lanes<1>(pairs), byte_of_lanes<3>(pairs), byte_of_lanes<0>(pairs),
            byte_of_lanes<2>(pairs)};
  }
};

template <>
struct Writer<PixelFormat::kRgba> {
  // Ordinary stores: streaming ones would push the frame out of the cache just before subscribers read it.
  FC_AVX2 static void write(const Image& image, size_t x, int y, const RgbBlock& block) {
    uint8_t* bytes = row_of(image, 0, y) + x * 4;
    __builtin_prefetch(bytes + kPrefetchPixels * 4);
    const __m256i r_b = _mm256_packus_epi16(block.r, block.b);
    const __m256i g_a = _mm256_packus_epi16(block.g, _mm256_set1_epi16(255));
    const __m256i rg = _mm256_unpacklo_epi8(r_b, g_a);
    const __m256i ba = _mm256_unpackhi_epi8(r_b, g_a);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(bytes), _mm256_unpacklo_epi16(rg, ba));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(bytes + 32), _mm256_unpackhi_epi16(rg, ba));
  }
};

FC_AVX2 inline __m256i times(__m256i lanes, int32_t factor) {
  return _mm256_mullo_epi32(lanes, _mm256_set1_epi32(factor));
}

// The upper halves of the sums already lie in pixel order, so a blend narrows and interleaves them.
FC_AVX2 inline __m256i channel(__m256i luma_even, __m256i luma_odd, __m256i chroma, int32_t bias) {
  const __m256i shared = _mm256_add_epi32(chroma, _mm256_set1_epi32(bias));
  const __m256i even = _mm256_srli_epi32(_mm256_add_epi32(luma_even, shared), 16);
  const __m256i odd = _mm256_add_epi32(luma_odd, shared);
  return _mm256_srai_epi16(_mm256_blend_epi16(even, odd, 0xaa), kFractionBits - 16);
}

FC_AVX2 inline RgbBlock to_rgb(const YuvBlock& p, const YuvToRgb& k) {
  const __m256i even = times(p.y_even, k.y);
  const __m256i odd = times(p.y_odd, k.y);
  return {channel(even, odd, times(p.cr, k.r_cr), k.r_bias),
          channel(even, odd, _mm256_add_epi32(times(p.cb, k.g_cb), times(p.cr, k.g_cr)), k.g_bias),
          channel(even, odd, times(p.cb, k.b_cb), k.b_bias)};
}

template <PixelFormat kInput, PixelFormat kOutput>
FC_AVX2 void convert_blocks(const Job& job, size_t columns) {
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
}  // namespace avx2

int convert_blocks_avx2(const Job& job) {
  const int columns = job.output.size.width / avx2::kBlockPixels * avx2::kBlockPixels;
  const bool converted = with_formats(job, [&](auto input, auto output) {
    avx2::convert_blocks<decltype(input)::value, decltype(output)::value>(job, columns);
  });
  return converted ? columns : 0;
}

}  // namespace fc::cpu

#endif
