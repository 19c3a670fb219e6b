// What some work took for each of the last few frames.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace fc {

class CostHistory {
 public:
  void add(int64_t took_ns) { samples_[count_++ % samples_.size()] = took_ns; }
  bool empty() const { return count_ == 0; }
  bool full() const { return count_ >= samples_.size(); }

  // 0 if it is empty.
  int64_t median_ns() const {
    if (empty()) return 0;
    auto sorted = samples_;
    const size_t count = std::min(count_, sorted.size());
    std::fill(sorted.begin() + count, sorted.end(), INT64_MAX);
    std::sort(sorted.begin(), sorted.end());
    return sorted[(count - 1) / 2];
  }

 private:
  std::array<int64_t, 5> samples_{};
  size_t count_ = 0;
};

}  // namespace fc
