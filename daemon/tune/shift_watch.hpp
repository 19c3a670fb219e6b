// Finds from the bits that a camera's samples use where those lie in their words.
#pragma once

#include "daemon/frame/mode.hpp"
#include "daemon/tune/statistics.hpp"

namespace fc {

class ShiftWatch {
 public:
  // So many frames in a row must agree, since one may be damaged.
  static constexpr int kAgreeingLooks = 3;

  ShiftWatch(int shift, ShiftRule rule) : shift_(shift), rule_(rule) {}

  void look(const SampleGrid& grid);

  int shift() const { return shift_; }
  // One that suits the samples better, and that the rule does not allow.
  std::optional<int> better_shift() const;

 private:
  int likeliest_shift(const SampleGrid& grid) const;

  int shift_;
  const ShiftRule rule_;
  int finding_ = 0, agreeing_ = 0;
};

}  // namespace fc
