// Y'CbCr to R'G'B' in float64. It shares only the tags' names with the product, and takes another route:
// it undoes the standards' encoding equations one by one, with no matrix.
#pragma once

#include <algorithm>
#include <array>

#include "core/colour.hpp"

namespace fc::test {

class Reference {
 public:
  explicit Reference(Colour colour) {
    switch (colour.matrix) {
      case Matrix::kBt601:
        equations_ = {0.299, 0.587, 0.114, 1.772, 1.402};
        break;
      case Matrix::kBt709:
        equations_ = {0.2126, 0.7152, 0.0722, 1.8556, 1.5748};
        break;
      case Matrix::kBt2020:
        equations_ = {0.2627, 0.6780, 0.0593, 1.8814, 1.4746};
        break;
    }
    const bool full = colour.range == Range::kFull;
    for (int code = 0; code < 256; ++code) {
      luma_[code] = full ? code / 255.0 : (code - 16) / 219.0;
      chroma_[code] = (code - 128) / (full ? 255.0 : 224.0);
    }
  }

  // From 0 to 255, not rounded.
  std::array<double, 3> rgb(int y, int cb, int cr) const {
    const double red = luma_[y] + chroma_[cr] * equations_.cr_divisor;
    const double blue = luma_[y] + chroma_[cb] * equations_.cb_divisor;
    const double green = (luma_[y] - equations_.red * red - equations_.blue * blue) / equations_.green;
    return {255 * std::clamp(red, 0.0, 1.0), 255 * std::clamp(green, 0.0, 1.0),
            255 * std::clamp(blue, 0.0, 1.0)};
  }

 private:
  // Y = red R + green G + blue B;  Cb = (B - Y) / cb_divisor;  Cr = (R - Y) / cr_divisor.
  struct Equations {
    double red, green, blue, cb_divisor, cr_divisor;
  };

  Equations equations_{};
  std::array<double, 256> luma_{}, chroma_{};
};

}  // namespace fc::test
