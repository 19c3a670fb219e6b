// The colour map in floats, with results from 0 to 1: clamping to that range costs the GPU nothing.
#pragma once

#include "kernels/cuda/planes.cuh"

namespace fc {
namespace cuda {

class UnitMap {
 public:
  // Each sample will be given as `zero + unit * sample`.
  UnitMap(const FloatMap& map, double zero, double unit) {
    for (int r = 0; r < 3; ++r) {
      double bias = map.bias[r] / 255.0;
      for (int c = 0; c < 3; ++c) {
        gain_[r][c] = static_cast<float>(map.gain[r][c] / (255 * unit));
        bias -= zero * gain_[r][c];
      }
      bias_[r] = static_cast<float>(bias);
    }
  }

  // With chroma innermost, the compiler shares its terms between the pixels of a pair.
  __device__ float component(int r, float3 p) const {
    return __saturatef(fmaf(gain_[r][0], p.x, fmaf(gain_[r][1], p.y, fmaf(gain_[r][2], p.z, bias_[r]))));
  }

 private:
  float gain_[3][3], bias_[3];
};

// From 0..1 to what a float output holds.
class Normaliser {
 public:
  explicit Normaliser(const Plan& plan) {
    for (int c = 0; c < 3; ++c) {
      gain_[c] = 255 * plan.gain[c];
      shift_[c] = plan.shift[c];
    }
  }

  __device__ float of(int c, float unit) const { return fmaf(unit, gain_[c], shift_[c]); }

 private:
  float gain_[3], shift_[3];
};

}  // namespace cuda
}  // namespace fc
