// Samplers crop, mirror and scale a source. `u` and `v` count the target's pixels along the source's axes.
// 2^lane_bits neighbouring threads ask for each pixel together, and the first of them gets it.
#pragma once

#include <algorithm>

#include "kernels/cuda/divisor.cuh"
#include "kernels/plan.hpp"

namespace fc {
namespace cuda {

class CopySampler {
 public:
  explicit CopySampler(const Plan& plan) : x_(plan.x), y_(plan.y) {}

  __host__ __device__ int lane_bits() const { return 0; }

  template <class Source>
  __device__ int3 at(const Source& source, int u, int v) const {
    return source.at(source_of(x_, u), source.row(source_of(y_, v)));
  }

 private:
  Axis x_, y_;
};

// Along one axis, an output pixel is the mean of the source over a box about its centre. The box is as wide
// as the output pixel, which averages by area, or as a source pixel if that is wider, which is bilinear.
// These are the weights of taps_of, with no division. A source pixel is 2 * `to` units wide, so that every
// edge is a whole number.
class BoxAxis {
 public:
  struct Box {
    int start, end;
    int first_pixel;
  };

  explicit BoxAxis(const Axis& axis) : BoxAxis(axis.start, axis.length, axis.scaled, axis.mirror) {}
  BoxAxis(int origin, int from, int to, bool mirror)
      : per_pixel_(2 * to),
        origin_(origin),
        pixel_(2 * to),
        width_(2 * std::max(from, to)),
        step_(2 * from),
        offset_(std::min(from - to, 0)),
        last_start_(from * pixel_ - width_) {
    if (!mirror) return;
    offset_ += step_ * (to - 1);
    step_ = -step_;
  }

  int width() const { return width_; }
  int pixels_per_box() const { return width_ / pixel_; }

  __device__ Box box(int index) const {
    const int start = min(max(index * step_ + offset_, 0), last_start_);
    return {start, start + width_, static_cast<int>(per_pixel_.into(start))};
  }

  // Calls `visit(source coordinate, overlap)` for every 2^lane_bits-th pixel under the box.
  template <class Visit>
  __device__ void for_each(const Box& box, int lane, int lane_bits, const Visit& visit) const {
    int at = origin_ + box.first_pixel + lane;
#pragma unroll 1
    for (int edge = (box.first_pixel + lane) * pixel_; edge < box.end; edge += pixel_ << lane_bits) {
      visit(at, min(edge + pixel_, box.end) - max(edge, box.start));
      at += 1 << lane_bits;
    }
  }

 private:
  Divisor per_pixel_;
  int origin_, pixel_, width_, step_, offset_, last_start_;
};

class ScaleSampler {
 public:
  explicit ScaleSampler(const Plan& plan)
      : x_(plan.x), y_(plan.y), per_area_(static_cast<float>(1.0 / x_.width() / y_.width())) {
    // A thumbnail has too few pixels to fill the GPU, and each has many to average: threads share them.
    int columns = x_.pixels_per_box(), rows = y_.pixels_per_box();
    while (columns * rows > kTapsPerThread && lane_bits() < kMaxLaneBits) {
      const bool across = columns >= rows;
      (across ? columns : rows) /= 2;
      ++(across ? x_lane_bits_ : y_lane_bits_);
    }
  }

  __host__ __device__ int lane_bits() const { return x_lane_bits_ + y_lane_bits_; }

  template <class Source>
  __device__ float3 at(const Source& source, int u, int v) const {
    const int lanes = 1 << lane_bits(), lane = threadIdx.x & (lanes - 1);
    const BoxAxis::Box across = x_.box(u);
    float3 sum = make_float3(0, 0, 0);
    y_.for_each(y_.box(v), lane >> x_lane_bits_, y_lane_bits_, [&](int y, int height) {
      const auto row = source.row(y);
      int3 line = make_int3(0, 0, 0);
      x_.for_each(across, lane & ((1 << x_lane_bits_) - 1), x_lane_bits_, [&](int x, int width) {
        const int3 p = source.at(x, row);
        line = make_int3(line.x + width * p.x, line.y + width * p.y, line.z + width * p.z);
      });
      const float weight = height * per_area_;
      sum =
          make_float3(fmaf(weight, line.x, sum.x), fmaf(weight, line.y, sum.y), fmaf(weight, line.z, sum.z));
    });

    const unsigned team = (0xFFFFFFFFU >> (32 - lanes)) << (threadIdx.x % 32 - lane);
#pragma unroll 1
    for (int distance = 1; distance < lanes; distance *= 2) {
      sum.x += __shfl_xor_sync(team, sum.x, distance);
      sum.y += __shfl_xor_sync(team, sum.y, distance);
      sum.z += __shfl_xor_sync(team, sum.z, distance);
    }
    return sum;
  }

 private:
  static constexpr int kTapsPerThread = 16, kMaxLaneBits = 5;  // a warp

  BoxAxis x_, y_;
  float per_area_;
  int x_lane_bits_ = 0, y_lane_bits_ = 0;
};

}  // namespace cuda
}  // namespace fc
