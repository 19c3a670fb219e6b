// Division by a number that the host knows. The GPU has no integer divider.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "core/limits.hpp"

namespace fc {
namespace cuda {

// Exact while dividend * divisor < 2^kShift. The quotient is at most a picture's side.
class Divisor {
 public:
  explicit Divisor(unsigned divisor) : reciprocal_((uint64_t{1} << kShift) / divisor + 1) {}

  __device__ unsigned into(unsigned dividend) const {
    return static_cast<unsigned>(dividend * reciprocal_ >> kShift);
  }

 private:
  static constexpr int kShift = 46;
  static_assert(uint64_t{4} * kMaxSide * kMaxSide * kMaxSide <= uint64_t{1} << kShift,
                "scaling divides up to 2 * side^2 by 2 * side");

  uint64_t reciprocal_;
};

}  // namespace cuda
}  // namespace fc
