// A sampler of real samples that takes deep gray and depth through their window and colormap.
#pragma once

#include <cuda_runtime.h>

#include "kernels/plan.hpp"

namespace fc {
namespace cuda {

// Neighbouring threads want different entries, which a kernel's arguments would serve one by one.
static __device__ const Palette kTurboOnDevice = kTurboPalette;
static __device__ const Palette kInfernoOnDevice = kInfernoPalette;

template <class Sampler>
class TonedSampler {
 public:
  explicit TonedSampler(const Plan& plan) : sampler_(plan), curve_(plan.tone) {}

  __host__ __device__ int lane_bits() const { return sampler_.lane_bits(); }

  template <class Source>
  __device__ float3 at(const Source& source, int u, int v) const {
    const float3 p = sampler_.at(source, u, v);
    if (!curve_.applies) return p;
    if (curve_.colormap == Colormap::kGray) return make_float3(windowed(curve_, p.x), 0, 0);
    const Palette& palette = curve_.colormap == Colormap::kTurbo ? kTurboOnDevice : kInfernoOnDevice;
    const uint32_t colour = false_colour(curve_, palette, p.x);
    return make_float3(component_of_colour(colour, 0), component_of_colour(colour, 1),
                       component_of_colour(colour, 2));
  }

 private:
  Sampler sampler_;
  ToneCurve curve_;
};

}  // namespace cuda
}  // namespace fc
