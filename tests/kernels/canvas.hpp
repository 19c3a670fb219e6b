// Pictures for tests, with guard bytes around their rows.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "core/image.hpp"

namespace fc::test {

// Spare bytes before the first row, between rows and after the last.
struct Margins {
  size_t before = 0, between = 0, after = 0;
};

// Each plane has the margins, but its last row has no padding. So with `after` at 0, a memory checker sees
// any access past the picture.
class Canvas {
 public:
  Canvas(PixelFormat format, Size size, Margins margins = {}, uint8_t fill = 0);

  PixelFormat format() const { return layout_.format; }
  Size size() const { return layout_.size; }
  std::vector<uint8_t>& bytes() { return bytes_; }
  const std::vector<uint8_t>& bytes() const { return bytes_; }
  uint8_t* row(int y, int plane = 0) { return &bytes_[start_of(y, plane)]; }
  const uint8_t* row(int y, int plane = 0) const { return &bytes_[start_of(y, plane)]; }

  // The picture within `base`, which is bytes() or a copy of them.
  template <class Byte>
  BasicImage<Byte> view(Byte* base) const {
    return view_of(layout_, base);
  }

  // Sets each byte of the picture to value(plane, row, byte of the row).
  void paint(const std::function<int(int, int, int)>& value);
  void randomise(std::mt19937& random);

  testing::AssertionResult same_pixels_as(const Canvas& other) const;
  testing::AssertionResult guards_intact() const;

 private:
  struct Row {
    int plane, y;
    size_t bytes;
  };
  std::vector<Row> rows() const;
  size_t start_of(int y, int plane) const { return layout_.offset[plane] + y * layout_.stride[plane]; }

  ImageLayout layout_;
  uint8_t fill_;
  std::vector<uint8_t> bytes_;
};

// All 2^24 triples, cut into UYVY pictures. Pixel n of them all has Cb, Cr and Y in the bytes of n, high to
// low.
constexpr int kTripleBands = 16;
constexpr Size kTripleBandSize = {4096, 256};
constexpr uint32_t kTriplesPerBand = (1U << 24) / kTripleBands;

inline Canvas triple_band(int band) {
  Canvas canvas(PixelFormat::kUyvy, kTripleBandSize);
  uint8_t* pair = canvas.row(0);
  for (uint32_t n = band * kTriplesPerBand; n < (band + 1) * kTriplesPerBand; n += 2, pair += 4) {
    pair[0] = static_cast<uint8_t>(n >> 16);
    pair[1] = static_cast<uint8_t>(n);
    pair[2] = static_cast<uint8_t>(n >> 8);
    pair[3] = static_cast<uint8_t>(n + 1);
  }
  return canvas;
}

}  // namespace fc::test
