// Shares the CPUs out among lanes, so that together they cannot outweigh a camera, and a newcomer cannot take
// the time of those before it.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

namespace fc {

// Only lanes use it, so no camera waits here. The lowest rank goes first, and no two have the same.
class CpuTurns {
 public:
  explicit CpuTurns(int at_once) : free_(at_once) {}
  // It has one turn for each CPU.
  static CpuTurns& of_process();

  // Waits for a turn. A caller that `has_turn` first gives it to a lower rank, if one waits. Returns false,
  // with no turn, if `is_wanted` ceases to hold meanwhile.
  bool take(uint64_t rank, bool has_turn, const std::function<bool()>& is_wanted);
  void give_back();
  size_t waiting() const;

 private:
  void wake_first();

  mutable std::mutex mutex_;
  int free_;
  std::map<uint64_t, std::condition_variable> waiters_;  // by rank
};

}  // namespace fc
