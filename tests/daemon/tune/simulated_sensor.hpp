// A 10-bit RGGB sensor with noise, in front of a scene whose reflectances span four stops.
#pragma once

#include <cmath>
#include <random>
#include <string>

#include "daemon/tune/statistics.hpp"

namespace fc::test {

class SimulatedSensor {
 public:
  static constexpr Size kSize{64, 48};
  static constexpr int kBlack = 64, kWhite = 1023;

  // `exposure` is the mean level of green, if nothing were clipped.
  std::string frame(double exposure, int shift = 0) {
    std::mt19937 scene(1);
    std::vector<double> reflectances(kSize.width * kSize.height / 4);
    for (double& reflectance : reflectances)
      reflectance = std::exp2(static_cast<double>(scene() % 4000) / 1000) / 5.4;
    std::string bytes;
    for (int y = 0; y < kSize.height; ++y) {
      for (int x = 0; x < kSize.width; ++x) {
        const double response = x % 2 != y % 2 ? 1 : x % 2 == 0 ? red : blue;
        const double signal =
            (kWhite - kBlack) * exposure * response * reflectances[y / 2 * kSize.width / 2 + x / 2];
        const double noisy = kBlack + signal + std::sqrt(4 + signal / 4) * noise_(random_);
        const int sample = std::clamp(static_cast<int>(std::lround(noisy)), 0, kWhite);
        const int word = sample << shift | sample >> (10 - shift);
        bytes += {static_cast<char>(word), static_cast<char>(word >> 8)};
      }
    }
    return bytes;
  }

  static ConstImage view(const std::string& frame) {
    return const_view_of(make_layout(PixelFormat::kBayerRggb10, kSize),
                         reinterpret_cast<const uint8_t*>(frame.data()));
  }

  double red = 0.6, blue = 0.7;  // relative to green

 private:
  std::mt19937 random_{2};
  std::normal_distribution<double> noise_;
};

}  // namespace fc::test
