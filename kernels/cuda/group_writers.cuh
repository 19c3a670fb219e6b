// Writers for the direct kernel. Each stores a group of kRows rows, whose pixels `pixel(row, index)` gives.
// A warp's stores are always contiguous: each narrow store to host memory would cross the bus by itself.
#pragma once

#include <cuda_fp16.h>

#include "kernels/cuda/direct_kernel.cuh"
#include "kernels/cuda/unit_colour.cuh"

namespace fc {
namespace cuda {

struct OneRowWriter {
  static constexpr int kRows = 1;
  static constexpr unsigned kGroupsPerThread = 2;
  static constexpr bool kNeedsWholeWarp = false;  // or else threads past the picture's end are called too
};

// RGBA.
template <int kPixels>
struct QuadWriter : OneRowWriter {
  QuadWriter(OutputPlane output, const YuvToRgb& colour) : plane(output), k(colour) {}
  bool fits() const { return plane.aligned_to(4 * kPixels); }

  template <class Pixels>
  __device__ void write(const GroupPlace& at, const Pixels& pixel) const {
    const auto word = [&](int index) {
      const Rgb p = to_rgb(pixel(0, index), k);
      return pack_bytes(p.r, p.g, p.b, 255);
    };
    if (kPixels == 1) return store_word(plane, 4 * at.x, at.y, word(0));
    store_word(plane, 4 * at.x, at.y, make_uint4(word(0), word(1), word(2), word(3)));
  }

  OutputPlane plane;
  YuvToRgb k;
};

// RGB in unpadded rows. A warp's three words a thread change places in shared memory.
struct TripleWriter : OneRowWriter {
  static constexpr bool kNeedsWholeWarp = true;
  static constexpr unsigned kWords = 3;

  TripleWriter(OutputPlane output, const YuvToRgb& colour, unsigned width)
      : words(reinterpret_cast<uint32_t*>(output.base)),
        k(colour),
        fitting(output.stride == 3 * width && output.aligned_to(4)) {}
  bool fits() const { return fitting; }

  template <class Pixels>
  __device__ void write(const GroupPlace& at, const Pixels& pixel) const {
    __shared__ uint32_t stage[kWords * kDirectThreads];
    const Rgb a = to_rgb(pixel(0, 0), k), b = to_rgb(pixel(0, 1), k), c = to_rgb(pixel(0, 2), k),
              d = to_rgb(pixel(0, 3), k);
    uint32_t* own = stage + kWords * threadIdx.x;
    own[0] = pack_bytes(a.r, a.g, a.b, b.r);
    own[1] = pack_bytes(b.g, b.b, c.r, c.g);
    own[2] = pack_bytes(c.b, d.r, d.g, d.b);
    __syncwarp();
    const unsigned lane = threadIdx.x % kWarpLanes;
    const uint32_t* from = own - (kWords - 1) * lane;
    const unsigned first = kWords * at.group - (kWords - 1) * lane;
#pragma unroll
    for (unsigned n = 0; n < kWords * kWarpLanes; n += kWarpLanes) {
      if (first + n < kWords * at.end) (words + first)[n] = from[n];
    }
    __syncwarp();
  }

  uint32_t* words;
  YuvToRgb k;
  bool fitting;
};

struct GrayWriter : OneRowWriter {
  static constexpr unsigned kGroupsPerThread = 4;

  GrayWriter(OutputPlane output, int32_t luma_gain, int32_t luma_bias)
      : plane(output), gain(luma_gain), bias(luma_bias) {}
  bool fits() const { return plane.aligned_to(4); }

  template <class Pixels>
  __device__ void write(const GroupPlace& at, const Pixels& pixel) const {
    const auto gray = [&](int index) { return (gain * pixel(0, index).y + bias) >> kFractionBits; };
    store_word(plane, at.x, at.y, pack_bytes(gray(0), gray(1), gray(2), gray(3)));
  }

  OutputPlane plane;
  int32_t gain, bias;
};

struct Nv12Writer {
  static constexpr int kRows = 2;
  static constexpr unsigned kGroupsPerThread = 2;
  static constexpr bool kNeedsWholeWarp = false;

  bool fits() const { return luma.aligned_to(4) && chroma.aligned_to(4); }

  template <class Pixels>
  __device__ void write(const GroupPlace& at, const Pixels& pixel) const {
    uint32_t pairs[kRows];
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      store_word(luma, at.x, at.y + r,
                 pack_bytes(pixel(r, 0).y, pixel(r, 1).y, pixel(r, 2).y, pixel(r, 3).y));
      pairs[r] = pack_bytes(pixel(r, 0).cb, pixel(r, 0).cr, pixel(r, 2).cb, pixel(r, 2).cr);
    }
    // The pixels of a pair have one chroma, so mean_of_four() is the rounded mean of the two rows'.
    store_word(chroma, at.x, at.y / 2, __vavgu4(pairs[0], pairs[1]));
  }

  OutputPlane luma, chroma;
};

// Planes of `float` or of `__half`.
template <class Value>
class PlanesWriter : public OneRowWriter {
 public:
  PlanesWriter(const Image& output, const Plan& plan)
      : planes_{plane_of(output, 0), plane_of(output, 1), plane_of(output, 2)},
        map_(plan.real, 0, 1),
        normaliser_(plan) {}

  bool fits() const {
    constexpr size_t kBytes = kVectorPixels * sizeof(Value);
    return planes_[0].aligned_to(kBytes) && planes_[1].aligned_to(kBytes) && planes_[2].aligned_to(kBytes);
  }

  template <class Pixels>
  __device__ void write(const GroupPlace& at, const Pixels& pixel) const {
#pragma unroll
    for (int c = 0; c < 3; ++c) {
      const auto value = [&](int index) {
        const Yuv p = pixel(0, index);
        return normaliser_.of(
            c, map_.component(c, make_float3(byte_to_float(p.y), byte_to_float(p.cb), byte_to_float(p.cr))));
      };
      const float4 values = make_float4(value(0), value(1), value(2), value(3));
      const unsigned byte = at.x * sizeof(Value);
      if (sizeof(Value) == sizeof(float)) {
        store_word(planes_[c], byte, at.y, values);
      } else {
        store_word(planes_[c], byte, at.y,
                   make_uint2(two_halves(values.x, values.y), two_halves(values.z, values.w)));
      }
    }
  }

 private:
  static __device__ uint32_t two_halves(float first, float second) {
    const __half2 both = __floats2half2_rn(first, second);
    return reinterpret_cast<const uint32_t&>(both);
  }

  OutputPlane planes_[3];
  UnitMap map_;
  Normaliser normaliser_;
};

}  // namespace cuda
}  // namespace fc
