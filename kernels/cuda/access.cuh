// The GPU's readers and writers. Each moves a group of `kPixels` neighbours in a row; `x` is the first.
// A reader's `load` is apart from its `pixel`, so that a thread can have several loads in flight.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/pixel_access.hpp"

namespace fc {
namespace cuda {

// Only what the vector path needs of a plane. A frame takes microseconds, so even the size of the kernel's
// arguments and a 64-bit multiplication show in its time.
template <class Byte>
struct Plane {
  Plane(const BasicImage<Byte>& image, int index)
      : base(image.plane[index]), stride(static_cast<uint32_t>(image.stride[index])) {}

  // Whether the stride fits, and every row starts on a multiple of `alignment`.
  static bool fits(const BasicImage<Byte>& image, int index, size_t alignment) {
    return image.stride[index] <= UINT32_MAX &&
           (reinterpret_cast<uintptr_t>(image.plane[index]) | image.stride[index]) % alignment == 0;
  }

  __device__ Byte* row(unsigned y) const { return base + uint64_t{y} * stride; }

  Byte* base;
  uint32_t stride;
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

__device__ __forceinline__ int32_t byte_of(uint32_t word, int index) {
  return static_cast<int32_t>(__byte_perm(word, 0, 0x4440 + index));
}

// The vector path: four pixels a group, for pictures that `fits` accepts.
constexpr int kVectorPixels = 4;

template <PixelFormat kFormat>
struct VectorReader;
template <PixelFormat kFormat>
struct VectorWriter;

template <>
struct VectorReader<PixelFormat::kUyvy> {
  static constexpr int kPixels = kVectorPixels;
  using Group = uint2;

  explicit VectorReader(const ConstImage& image) : plane(image, 0) {}
  static bool fits(const ConstImage& image) { return Plane<const uint8_t>::fits(image, 0, sizeof(uint2)); }
  __device__ Group load(unsigned x, unsigned y) const {
    return *reinterpret_cast<const uint2*>(plane.row(y) + x * 2);
  }
  static __device__ Yuv pixel(Group group, int index) {
    const uint32_t pair = index < 2 ? group.x : group.y;
    return {byte_of(pair, index % 2 == 0 ? 1 : 3), byte_of(pair, 0), byte_of(pair, 2)};
  }

  Plane<const uint8_t> plane;
};

template <>
struct VectorWriter<PixelFormat::kRgba> {
  explicit VectorWriter(const Image& image) : plane(image, 0) {}
  static bool fits(const Image& image) { return Plane<uint8_t>::fits(image, 0, sizeof(uint4)); }
  static __device__ uint32_t pack(Rgb p) { return pack_bytes(p.r, p.g, p.b, 255); }
  __device__ void store(unsigned x, unsigned y, const Rgb (&p)[kVectorPixels]) const {
    *reinterpret_cast<uint4*>(plane.row(y) + x * 4) =
        make_uint4(pack(p[0]), pack(p[1]), pack(p[2]), pack(p[3]));
  }

  Plane<uint8_t> plane;
};

// The general path: one pixel a group, at any width and alignment.
template <PixelFormat kFormat>
struct GeneralReader {
  static constexpr int kPixels = 1;
  using Group = Yuv;

  __device__ Group load(unsigned x, unsigned y) const { return PixelReader<kFormat>::read(image, x, y); }
  static __device__ Yuv pixel(Group group, int /*index*/) { return group; }

  ConstImage image;
};

template <PixelFormat kFormat>
struct GeneralWriter {
  __device__ void store(unsigned x, unsigned y, const Rgb (&p)[1]) const {
    PixelWriter<kFormat>::write(image, x, y, p[0]);
  }

  Image image;
};

// Whole words where possible: stores of single bytes to host memory each cross the bus.
template <>
struct GeneralWriter<PixelFormat::kRgba> {
  __device__ void store(unsigned x, unsigned y, const Rgb (&p)[1]) const {
    uint8_t* pixel = row_of(image, 0, y) + x * 4;
    if (reinterpret_cast<uintptr_t>(pixel) % sizeof(uint32_t) == 0) {
      *reinterpret_cast<uint32_t*>(pixel) = VectorWriter<PixelFormat::kRgba>::pack(p[0]);
    } else {
      PixelWriter<PixelFormat::kRgba>::write(image, x, y, p[0]);
    }
  }

  Image image;
};

}  // namespace cuda
}  // namespace fc
