// The last few measurements of some time, for `status`.
#pragma once

#include <algorithm>
#include <array>

#include "ipc/protocol.hpp"

namespace fc {

template <size_t kKept>
class RecentTimes {
 public:
  void add(int64_t took_ns) {
    microseconds_[count_++ % kKept] = std::min<int64_t>(took_ns / 1000, INT32_MAX);
  }

  // In microseconds. Null if there are none.
  Json percentiles() const {
    const size_t count = std::min<uint64_t>(count_, kKept);
    if (count == 0) return nullptr;
    auto sorted = microseconds_;
    std::sort(sorted.begin(), sorted.begin() + count);
    return {{"p50", sorted[count / 2]}, {"p99", sorted[count * 99 / 100]}, {"max", sorted[count - 1]}};
  }

 private:
  std::array<int32_t, kKept> microseconds_{};
  uint64_t count_ = 0;
};

}  // namespace fc
