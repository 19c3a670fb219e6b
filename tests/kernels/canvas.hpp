// Pictures for tests, with guard bytes around their rows.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include "core/image.hpp"

namespace fc::test {

// Spare bytes before the first row, between rows and after the last.
struct Margins {
  size_t before = 0, between = 0, after = 0;
};

// The last row has no padding, so that with `after` at 0 a memory checker sees any access past it.
class Canvas {
 public:
  Canvas(PixelFormat format, Size size, Margins margins = {}, uint8_t fill = 0)
      : format_(format),
        size_(size),
        row_bytes_(row_bytes(format, 0, size.width)),
        offset_(margins.before),
        stride_(row_bytes_ + margins.between),
        fill_(fill),
        bytes_(offset_ + stride_ * (size.height - 1) + row_bytes_ + margins.after, fill) {}

  Size size() const { return size_; }
  std::vector<uint8_t>& bytes() { return bytes_; }
  const std::vector<uint8_t>& bytes() const { return bytes_; }
  uint8_t* row(int y) { return &bytes_[offset_ + y * stride_]; }
  const uint8_t* row(int y) const { return &bytes_[offset_ + y * stride_]; }

  // The picture within `base`, which is bytes() or a copy of them.
  template <class Byte>
  BasicImage<Byte> view(Byte* base) const {
    return {format_, size_, {base + offset_}, {stride_}};
  }

  void randomise(std::mt19937& random) {
    for (int y = 0; y < size_.height; ++y) {
      for (size_t i = 0; i < row_bytes_; ++i) row(y)[i] = static_cast<uint8_t>(random());
    }
  }

  testing::AssertionResult same_pixels_as(const Canvas& other) const {
    for (int y = 0; y < size_.height; ++y) {
      if (std::memcmp(row(y), other.row(y), row_bytes_) == 0) continue;
      size_t i = 0;
      while (row(y)[i] == other.row(y)[i]) ++i;
      return testing::AssertionFailure()
             << "byte " << i << " of row " << y << " is " << +row(y)[i] << ", not " << +other.row(y)[i];
    }
    return testing::AssertionSuccess();
  }

  testing::AssertionResult guards_intact() const {
    size_t at = 0;
    for (int y = 0; y <= size_.height; ++y, at += row_bytes_) {
      for (const size_t end = y < size_.height ? offset_ + y * stride_ : bytes_.size(); at < end; ++at) {
        if (bytes_[at] != fill_) return testing::AssertionFailure() << "guard byte " << at << " was written";
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  PixelFormat format_;
  Size size_;
  size_t row_bytes_, offset_, stride_;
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
