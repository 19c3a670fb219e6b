// The rate at which a camera's frames really come. A webcam slows down in the dark, and some drivers misstate
// theirs.
#pragma once

#include <array>
#include <optional>

#include "core/time.hpp"

namespace fc {

class RateMeter {
 public:
  explicit RateMeter(std::optional<Rate> nominal) : nominal_(nominal), rate_(nominal) {}

  // For every whole frame, in order. The stamps may be on any clock.
  void add(int64_t stamp_ns);
  // Frames were lost before the next, so the time until then is not a period.
  void skip() { last_ns_.reset(); }
  // The nominal rate for as long as the stamps bear it out. Another one too stays until they contradict it,
  // so that jitter does not change it.
  std::optional<Rate> rate() const { return rate_; }

 private:
  void revise();

  const std::optional<Rate> nominal_;
  std::optional<Rate> rate_;
  std::optional<int64_t> last_ns_;
  std::array<int64_t, 16> intervals_ns_{};
  size_t count_ = 0;
};

}  // namespace fc
