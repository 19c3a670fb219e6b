// The choices in turning a camera's samples into a picture. C++14: CUDA code includes this.
#pragma once

#include <cstdint>

namespace fc {

enum class Filter : uint8_t { kArea, kBilinear, kNearest };
enum class Colormap : uint8_t { kGray, kTurbo, kInferno };
enum class Demosaic : uint8_t { kFast, kBest };

// The sensor's numbers that become 0 and 255.
struct Window {
  float low = 0, high = 255;
};
constexpr bool operator==(Window a, Window b) { return a.low == b.low && a.high == b.high; }

// Green's is 1.
struct Gains {
  float red = 1, blue = 1;
};
constexpr bool operator==(Gains a, Gains b) { return a.red == b.red && a.blue == b.blue; }

constexpr float kSrgbGamma = 0;  // stands for sRGB's curve, which is no plain power
constexpr float kLeastGamma = 0.25F, kMostGamma = 4;

// How a Bayer picture becomes RGB, in the order of the steps. docs/reference/bayer.md defines them.
struct Development {
  int black_level = 0, white_level = 255;
  Gains gains;
  Demosaic demosaic = Demosaic::kFast;
  float matrix[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  float gamma = kSrgbGamma;
};

}  // namespace fc
