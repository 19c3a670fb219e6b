#include "daemon/camera/cpu_turns.hpp"

#include "daemon/camera/thread_policy.hpp"

namespace fc {

CpuTurns& CpuTurns::of_process() {
  static CpuTurns turns(cpus_of_this_thread());
  return turns;
}

bool CpuTurns::take(uint64_t rank, bool has_turn, const std::function<bool()>& is_wanted) {
  constexpr std::chrono::milliseconds kLookPeriod{20};
  std::unique_lock lock(mutex_);
  if (has_turn) ++free_;
  const auto is_next = [&] { return free_ > 0 && (waiters_.empty() || rank <= waiters_.begin()->first); };
  if (!is_next()) {
    std::condition_variable& wake = waiters_[rank];
    wake_first();
    while (!is_next() && is_wanted()) wake.wait_for(lock, kLookPeriod);
  }
  const bool takes_turn = is_next();
  waiters_.erase(rank);
  if (takes_turn) --free_;
  wake_first();
  return takes_turn;
}

void CpuTurns::give_back() {
  const std::lock_guard lock(mutex_);
  ++free_;
  wake_first();
}

size_t CpuTurns::waiting() const {
  const std::lock_guard lock(mutex_);
  return waiters_.size();
}

void CpuTurns::wake_first() {
  if (free_ > 0 && !waiters_.empty()) waiters_.begin()->second.notify_one();
}

}  // namespace fc
