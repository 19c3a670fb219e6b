// What all users of one GPU are doing, so that each can choose how to convert and how to wait.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/priority_mutex.hpp"
#include "core/time.hpp"

namespace fc {

class Traffic {
 public:
  // A blocking wait ends 100 to 200 us after the GPU does. That matters only beside a wait of about its
  // length.
  static constexpr int64_t kShortWait = 1 * kMillisecond;
  // All spinning together takes at most one part in this many of a core, however many cameras there are.
  static constexpr int kSpinShare = 8;
  static constexpr int64_t kSpinBurst = 100 * kMillisecond;
  // Once that is spent, too few frames would gain to be worth it, so it stops for a while.
  static constexpr int64_t kSpinRest = 2 * kSecond;

  // Lives for one frame's work on the GPU.
  class Turn {
   public:
    explicit Turn(Traffic& traffic) : traffic_(traffic), found_bus_busy_(traffic.turns_++ > 0) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { --traffic_.turns_; }
    // Whether another frame was under way when this one began.
    bool found_bus_busy() const { return found_bus_busy_; }

   private:
    Traffic& traffic_;
    const bool found_bus_busy_;
  };

  bool may_spin(int64_t now_ns) const { return now_ns >= rest_until_ns_; }
  int64_t spun_ns() const { return spun_ns_; }
  void spun(int64_t from_ns, int64_t to_ns) {
    const std::lock_guard lock(mutex_);
    spun_ns_ += to_ns - from_ns;
    paid_until_ns_ = std::max(paid_until_ns_, from_ns) + (to_ns - from_ns) * kSpinShare;
    if (paid_until_ns_ >= to_ns + kSpinBurst) rest_until_ns_ = to_ns + kSpinRest;
  }

 private:
  std::atomic<int64_t> rest_until_ns_{0}, spun_ns_{0};
  std::atomic<int> turns_{0};
  PriorityMutex mutex_;
  int64_t paid_until_ns_ = 0;
};

}  // namespace fc
