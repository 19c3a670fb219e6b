// Readers of YUV for the direct kernel. Each moves a group of `kPixels` neighbours in a row; `x` is the
// first. `load` is apart from `pixel`, so that a thread can have several loads in flight.
#pragma once

#include "kernels/cuda/planes.cuh"

namespace fc {
namespace cuda {

inline bool has_steps(const FormatInfo& format, int luma, int chroma, int chroma_shift_x) {
  return format.components[0].step == luma && format.components[1].step == chroma &&
         format.chroma_shift_x == chroma_shift_x;
}

template <class Word>
__device__ __forceinline__ Word load_word(const InputPlane& plane, unsigned byte, unsigned y) {
  return *reinterpret_cast<const Word*>(plane.row(y) + byte);
}

// 4:2:2 in one plane, in any byte order.
struct PackedReader {
  static constexpr int kPixels = kVectorPixels;
  using Group = uint2;

  PackedReader(const ConstImage& image, const FormatInfo& format)
      : plane(plane_of(image, 0)),
        luma{byte_selector(format.components[0].offset), byte_selector(format.components[0].offset + 2)},
        cb(byte_selector(format.components[1].offset)),
        cr(byte_selector(format.components[2].offset)) {}
  bool fits(const FormatInfo& format) const { return has_steps(format, 2, 4, 1) && plane.aligned_to(8); }

  __device__ Group load(unsigned x, unsigned y) const { return load_word<uint2>(plane, x * 2, y); }
  __device__ Yuv pixel(Group group, int index) const {
    const uint32_t pair = index < 2 ? group.x : group.y;
    return {select_byte(pair, luma[index % 2]), select_byte(pair, cb), select_byte(pair, cr)};
  }

  InputPlane plane;
  uint32_t luma[2], cb, cr;
};

// 4:2:2 or 4:2:0 with a plane of chroma pairs, in either order.
struct SemiPlanarReader {
  static constexpr int kPixels = kVectorPixels;
  using Group = uint2;

  SemiPlanarReader(const ConstImage& image, const FormatInfo& format)
      : luma(plane_of(image, 0)), chroma(plane_of(image, 1)), shift_y(format.chroma_shift_y) {
    for (int pair = 0; pair < 2; ++pair) {
      cb[pair] = byte_selector(format.components[1].offset + 2 * pair);
      cr[pair] = byte_selector(format.components[2].offset + 2 * pair);
    }
  }
  bool fits(const FormatInfo& format) const {
    return has_steps(format, 1, 2, 1) && luma.aligned_to(4) && chroma.aligned_to(4);
  }

  __device__ Group load(unsigned x, unsigned y) const {
    return make_uint2(load_word<uint32_t>(luma, x, y), load_word<uint32_t>(chroma, x, y >> shift_y));
  }
  __device__ Yuv pixel(Group group, int index) const {
    return {select_byte(group.x, byte_selector(index)), select_byte(group.y, cb[index / 2]),
            select_byte(group.y, cr[index / 2])};
  }

  InputPlane luma, chroma;
  uint32_t shift_y, cb[2], cr[2];
};

// A plane for each component, in any order. A ChromaWord holds a group's samples of Cb, or of Cr.
template <class ChromaWord>
struct PlanarReader {
  static constexpr int kPixels = kVectorPixels;
  static constexpr int kShiftX = sizeof(ChromaWord) == kPixels ? 0 : 1;
  using Group = uint3;

  PlanarReader(const ConstImage& image, const FormatInfo& format)
      : luma(plane_of(image, 0)),
        cb(plane_of(image, format.components[1].plane)),
        cr(plane_of(image, format.components[2].plane)),
        shift_y(format.chroma_shift_y) {}
  bool fits(const FormatInfo& format) const {
    return has_steps(format, 1, 1, kShiftX) && luma.aligned_to(4) && cb.aligned_to(sizeof(ChromaWord)) &&
           cr.aligned_to(sizeof(ChromaWord));
  }

  __device__ Group load(unsigned x, unsigned y) const {
    return make_uint3(load_word<uint32_t>(luma, x, y), load_word<ChromaWord>(cb, x >> kShiftX, y >> shift_y),
                      load_word<ChromaWord>(cr, x >> kShiftX, y >> shift_y));
  }
  __device__ Yuv pixel(Group group, int index) const {
    const uint32_t chroma = byte_selector(index >> kShiftX);
    return {select_byte(group.x, byte_selector(index)), select_byte(group.y, chroma),
            select_byte(group.z, chroma)};
  }

  InputPlane luma, cb, cr;
  uint32_t shift_y;
};

// Any YUV layout, at any width and alignment.
struct SinglePixelReader {
  static constexpr int kPixels = 1;
  using Group = int3;

  SinglePixelReader(const ConstImage& image, const FormatInfo& format) : samples(image, format) {}
  bool fits(const FormatInfo& /*format*/) const { return true; }

  // Not Samples::at: the compiler would move its read-only loads past the first pixel's store.
  __device__ Group load(unsigned x, unsigned y) const {
    const Samples::Row row = samples.row(y, y >> samples.shift_y);
    const unsigned chroma_at = (x >> samples.shift_x) * samples.chroma_step;
    return make_int3(row.first[x * samples.first_step], row.second[chroma_at], row.third[chroma_at]);
  }
  __device__ Yuv pixel(Group group, int /*index*/) const { return {group.x, group.y, group.z}; }

  Samples samples;
};

}  // namespace cuda
}  // namespace fc
