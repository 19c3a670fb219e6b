// The two ends of a development on the GPU: levelled samples in, and finished pixels out.
#pragma once

#include "kernels/cuda/planes.cuh"
#include "kernels/demosaic.hpp"

namespace fc {
namespace cuda {

// Readers of pairs give the stored bits of columns `x` and `x` + 1 as the halves of a word. `x` is even.
struct AlignedWordPairs {
  static __device__ uint32_t load(const uint8_t* row, int x) {
    return __ldg(reinterpret_cast<const uint32_t*>(row + 2 * x));
  }
};

template <Packing kPacking>
struct BytewisePairs {
  static __device__ uint32_t load(const uint8_t* row, int x) {
    const int even = x & ~1;  // which lets the compiler share the work of both
    return stored_bits(kPacking, row, even) | stored_bits(kPacking, row, even | 1) << 16;
  }
};

// Levels and white balance. A sample stays at its shift, which the black level and the gains take up.
class Leveller {
 public:
  explicit Leveller(const DevelopPlan& plan) : mask_(plan.unpacking.largest << plan.unpacking.shift) {
    const auto unit = static_cast<float>(1 << plan.unpacking.shift);
    biased_black_ = kFloatBias + plan.black * unit;
    for (int c = 0; c < 3; ++c) gain_[c] = plan.gain[c] / unit;
  }

  // Of the low half of `bits`.
  __device__ float level(uint32_t bits, bool is_odd_column, bool is_trail_row) const {
    const float gain = is_odd_column != is_trail_row ? gain_[1] : is_trail_row ? gain_[2] : gain_[0];
    return __saturatef((__uint_as_float(kFloatBiasBits | (bits & mask_)) - biased_black_) * gain);
  }

 private:
  uint32_t mask_;
  float biased_black_, gain_[3];
};

// The matrix and the gamma curve.
class PixelFinisher {
 public:
  explicit PixelFinisher(const DevelopPlan& plan) : curve_(plan.gamma) {
    for (int c = 0; c < 3; ++c) weights_[c] = {plan.matrix[c][0], plan.matrix[c][1], plan.matrix[c][2]};
  }

  __device__ uint32_t pixel(const Colours& demosaiced, bool is_trail_row) const {
    const Colours p = clamped(demosaiced);
    const Colours in_order = {is_trail_row ? p.other : p.own, p.green, is_trail_row ? p.own : p.other};
    return permute(permute(byte(0, in_order), byte(1, in_order), 0x0040), byte(2, in_order), 0x5410);
  }

 private:
  // These two skip the steps that CUDA's own functions spend on the smallest floats.
  static __device__ float log2_of(float value) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  }
  static __device__ float exp2_of(float value) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  }

  // Adding the bias rounds to a whole number in the lowest byte. The 255 of alpha comes with it, in the next.
  __device__ uint32_t byte(int c, const Colours& p) const {
    const float linear = __saturatef(weighted(weights_[c], p));
    const float bent = fmaf(exp2_of(log2_of(linear) * curve_.exponent), curve_.scale, curve_.offset);
    const float level = linear <= curve_.toe_end ? linear * curve_.toe_slope : bent;
    return __float_as_uint(fmaf(level, 255, kFloatBias + 0xFF00));
  }

  Colours weights_[3];
  GammaCurve curve_;
};

// What both kernels are given.
struct BayerPictures {
  explicit BayerPictures(const DevelopPlan& plan)
      : input{plan.input, static_cast<uint32_t>(plan.input_stride)},
        output{plan.output, static_cast<uint32_t>(plan.output_stride)},
        size(plan.size),
        first_lead_row(plan.first_lead_row),
        leveller(plan),
        finisher(plan) {}

  InputPlane input;
  OutputPlane output;
  Size size;
  int first_lead_row;
  Leveller leveller;
  PixelFinisher finisher;
};

}  // namespace cuda
}  // namespace fc
