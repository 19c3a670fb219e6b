// Readers and writers of single pixels at any alignment, for the scalar back end and the GPU's general
// path. C++14: CUDA code includes this.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/image.hpp"
#include "kernels/colour_maths.hpp"

namespace fc {

template <class Byte>
FC_HOST_DEVICE Byte* row_of(const BasicImage<Byte>& image, int plane, int y) {
  return image.plane[plane] + static_cast<size_t>(y) * image.stride[plane];
}

// One component's place, from the format table. Device code can use these scalars but not the table.
template <PixelFormat kFormat, int kIndex>
struct ComponentAccess {
  static constexpr int kPlane = info_of(kFormat).components[kIndex].plane;
  static constexpr int kOffset = info_of(kFormat).components[kIndex].offset;
  static constexpr int kStep = info_of(kFormat).components[kIndex].step;
  static constexpr int kShiftX = kIndex == 0 ? 0 : info_of(kFormat).chroma_shift_x;
  static constexpr int kShiftY = kIndex == 0 ? 0 : info_of(kFormat).chroma_shift_y;

  template <class Byte>
  static FC_HOST_DEVICE Byte& at(const BasicImage<Byte>& image, int x, int y) {
    return row_of(image, kPlane, y >> kShiftY)[kOffset + (x >> kShiftX) * kStep];
  }
};

// Serves any YUV layout that the table can describe. Chroma is replicated.
template <PixelFormat kFormat>
struct PixelReader {
  static_assert(info_of(kFormat).model == ColourModel::kYuv, "this format needs a reader of its own");

  static FC_HOST_DEVICE Yuv read(const ConstImage& image, int x, int y) {
    return {ComponentAccess<kFormat, 0>::at(image, x, y), ComponentAccess<kFormat, 1>::at(image, x, y),
            ComponentAccess<kFormat, 2>::at(image, x, y)};
  }
};

template <PixelFormat kFormat>
struct PixelWriter;

template <>
struct PixelWriter<PixelFormat::kRgba> {
  static FC_HOST_DEVICE void write(const Image& image, int x, int y, Rgb colour) {
    uint8_t* pixel = row_of(image, 0, y) + static_cast<size_t>(x) * 4;
    pixel[0] = clamp_to_byte(colour.r);
    pixel[1] = clamp_to_byte(colour.g);
    pixel[2] = clamp_to_byte(colour.b);
    pixel[3] = 255;
  }
};

}  // namespace fc
