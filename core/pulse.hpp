// Tells a thread that is stuck in a call from one that is only waiting.
#pragma once

#include <algorithm>
#include <atomic>

#include "core/posix.hpp"
#include "core/time.hpp"

namespace fc {

class Pulse {
 public:
  // No driver call takes this long. The slowest known is Tegra's STREAMOFF, at 2.5 s.
  static constexpr int64_t kPatience = 10 * kSecond;

  // From now on the static calls of this thread count here. On other threads they count nowhere.
  void adopt_this_thread() {
    mine() = this;
    beat();
  }
  // One thread asks this, several times a second. A longer silence of its own means that the whole process
  // was stopped, and that time counts against no one.
  bool stuck(int64_t now_ns) const {
    constexpr int64_t kLongestSilence = 2 * kSecond;
    if (now_ns - std::exchange(asked_ns_, now_ns) > kLongestSilence) resumed_ns_ = now_ns;
    return now_ns - kPatience > std::max(resumed_ns_, due_ns_.load(std::memory_order_relaxed));
  }

  // The thread is alive, and will say so again soon after `due_ns`.
  static void beat(int64_t due_ns = now_ns()) {
    if (Pulse* pulse = mine()) pulse->due_ns_.store(due_ns, std::memory_order_relaxed);
  }
  static bool wait(const Event& event, int64_t deadline_ns) {
    beat(deadline_ns);
    const bool set = event.wait_until(deadline_ns);
    beat();
    return set;
  }

 private:
  static Pulse*& mine() {
    thread_local Pulse* pulse = nullptr;
    return pulse;
  }

  std::atomic<int64_t> due_ns_{kNever};
  mutable int64_t asked_ns_ = 0, resumed_ns_ = 0;
};

}  // namespace fc
