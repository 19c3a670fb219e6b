// Colour tags. C++14: CUDA code includes this.
#pragma once

#include <cstdint>

namespace fc {

// The values are those of the public API.
enum class Matrix : uint8_t { kBt601 = 1, kBt709 = 2, kBt2020 = 3 };
enum class Range : uint8_t { kLimited = 1, kFull = 2 };

constexpr Matrix kMatrices[] = {Matrix::kBt601, Matrix::kBt709, Matrix::kBt2020};
constexpr Range kRanges[] = {Range::kLimited, Range::kFull};

struct Colour {
  Matrix matrix = Matrix::kBt601;
  Range range = Range::kLimited;
};

constexpr bool operator==(Colour a, Colour b) { return a.matrix == b.matrix && a.range == b.range; }
constexpr bool operator!=(Colour a, Colour b) { return !(a == b); }

constexpr const char* name_of(Matrix matrix) {
  if (matrix == Matrix::kBt601) return "bt601";
  if (matrix == Matrix::kBt709) return "bt709";
  return "bt2020";
}
constexpr const char* name_of(Range range) { return range == Range::kLimited ? "limited" : "full"; }

// The shares of red and blue in luma, from which every coefficient is derived.
struct LumaWeights {
  double kr, kb;
};

constexpr LumaWeights luma_weights(Matrix matrix) {
  if (matrix == Matrix::kBt601) return {0.299, 0.114};
  if (matrix == Matrix::kBt709) return {0.2126, 0.0722};
  return {0.2627, 0.0593};
}

}  // namespace fc
