// Pictures as kernels see them. The format table's row becomes run-time arguments, so formats that differ
// only in the order of their bytes or planes share their code.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/plan.hpp"

namespace fc {
namespace cuda {

constexpr unsigned kWarpLanes = 32, kWholeWarp = 0xFFFFFFFF;
constexpr int kVectorPixels = 4;

// A frame takes microseconds, so even the size of the kernel's arguments and a 64-bit multiplication show in
// its time.
template <class Byte>
struct Plane {
  Byte* base;
  uint32_t stride;

  // Whether every row starts on a multiple of `bytes`.
  bool aligned_to(size_t bytes) const { return (reinterpret_cast<uintptr_t>(base) | stride) % bytes == 0; }
  __device__ Byte* row(unsigned y) const { return base + uint64_t{y} * stride; }
};
using InputPlane = Plane<const uint8_t>;
using OutputPlane = Plane<uint8_t>;

template <class Byte>
Plane<Byte> plane_of(const BasicImage<Byte>& image, int index, int first_byte = 0) {
  return {image.plane[index] + first_byte, static_cast<uint32_t>(image.stride[index])};
}

// Any input that the table can describe, a byte at a time.
struct Samples {
  struct Row {
    const uint8_t *first, *second, *third;
  };

  explicit Samples(const Channel<const uint8_t> (&channels)[3])
      : first_step(channels[0].step),
        chroma_step(channels[1].step),
        shift_x(channels[1].shift_x),
        shift_y(channels[1].shift_y) {
    for (int c = 0; c < 3; ++c) component[c] = {channels[c].base, static_cast<uint32_t>(channels[c].stride)};
  }
  Samples(const ConstImage& image, const FormatInfo& format)
      : first_step(format.components[0].step),
        chroma_step(format.components[1].step),
        shift_x(format.chroma_shift_x),
        shift_y(format.chroma_shift_y) {
    for (int c = 0; c < 3; ++c) {
      component[c] = plane_of(image, format.components[c].plane, format.components[c].offset);
    }
  }

  __device__ Row row(unsigned y, unsigned chroma_y) const {
    return {component[0].row(y), component[1].row(chroma_y), component[2].row(chroma_y)};
  }
  __device__ int3 at(unsigned x, const Row& row) const {
    const unsigned chroma_at = (x >> shift_x) * chroma_step;
    return make_int3(__ldg(row.first + x * first_step), __ldg(row.second + chroma_at),
                     __ldg(row.third + chroma_at));
  }

  InputPlane component[3];
  uint32_t first_step, chroma_step, shift_x, shift_y;
};

// Clamps four values and packs them, the first into the lowest byte.
__device__ __forceinline__ uint32_t pack_bytes(int32_t a, int32_t b, int32_t c, int32_t d) {
#if __CUDA_ARCH__ >= 720
  uint32_t upper, word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(b), "r"(a), "r"(upper));
  return word;
#else
  return uint32_t{clamp_to_byte(a)} | uint32_t{clamp_to_byte(b)} << 8 | uint32_t{clamp_to_byte(c)} << 16 |
         uint32_t{clamp_to_byte(d)} << 24;
#endif
}

// The float 2^23. A whole number below that in its low bits makes the float 2^23 more, with no conversion,
// which the GPU does at a quarter of the speed of its arithmetic.
constexpr uint32_t kFloatBiasBits = 0x4B000000;
constexpr float kFloatBias = 8388608.0F;

__device__ __forceinline__ float byte_to_float(int32_t byte) {
  return __uint_as_float(kFloatBiasBits | byte) - kFloatBias;
}

template <class Word>
__device__ __forceinline__ void store_word(const OutputPlane& plane, unsigned byte, unsigned y, Word word) {
  *reinterpret_cast<Word*>(plane.row(y) + byte) = word;
}

// For `select_byte`: byte `index`, and zeros above it.
__host__ __device__ constexpr uint32_t byte_selector(int index) { return 0x4440 + index; }

// Unlike __byte_perm, this spends no instruction on masking a selector that is known only at run time.
__device__ __forceinline__ uint32_t permute(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t word;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(low), "r"(high), "r"(selector));
  return word;
}

__device__ __forceinline__ int32_t select_byte(uint32_t word, uint32_t selector) {
  return permute(word, 0, selector);
}

}  // namespace cuda
}  // namespace fc
