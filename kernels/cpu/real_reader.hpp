// Yields the lines of a strip for a plan that has real samples: deinterlaced, mirrored and scaled.
#pragma once

#include "core/limits.hpp"
#include "kernels/cpu/back_ends.hpp"

namespace fc::cpu {

class RealReader {
 public:
  RealReader(const Plan& plan, const Stages& stages) : plan_(plan), stages_(stages) {}

  // `begin` counts along the target.
  void start(int begin, int count);
  // Deep gray and depth have only the first component.
  void read(int line, Line<float>& out);

 private:
  // Room for a whole row, which one output pixel can average, and for a neighbour on each side.
  static constexpr int kRowSamples = kMaxSide + 2;

  const float* sum_pixels(int c, const Taps& rows);
  void sum_samples(int c, const Taps& rows, int first, int count, float* sums);
  void read_row(int c, int y, int first, int count);

  const Plan& plan_;
  const Stages& stages_;
  int count_ = 0;
  int left_ = 0, width_ = 0;  // of the strip in the input. `left_` is even
  StripTaps taps_;            // counted from `left_`
  alignas(64) uint16_t samples_[kRowSamples];
  alignas(64) float pixels_[kRowSamples];
  alignas(64) float chroma_[kRowSamples / 2 + 2];
};

}  // namespace fc::cpu
