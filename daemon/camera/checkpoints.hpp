// What keeps a requested output's conversion on the CPU from taking the time of others.
#pragma once

#include "daemon/camera/cpu_turns.hpp"
#include "daemon/output/production.hpp"

namespace fc {

// Gives up a conversion of unknown cost, on a camera's thread, once it has taken so much CPU time.
class TimeLimit final : public cpu::Checkpoint {
 public:
  explicit TimeLimit(int64_t limit_ns = 0) : limit_ns_(limit_ns) {}
  void reach() override;

 private:
  int64_t limit_ns_;
  std::optional<int64_t> start_cpu_ns_;
  int64_t next_look_ns_ = 0;  // the thread's own clock takes a system call
};

// Has one frame of a lane take turns with those of other lanes, and gives it up if it can no longer be
// published. Outputs that can keep their rate go first, in the order of their age. The others share what is
// left.
class LaneTurn final : public cpu::Checkpoint {
 public:
  // `is_hopeless`: the last frame took longer than the output's period.
  LaneTurn(const Order& order, int64_t period_ns, bool is_hopeless)
      : order_(order), period_ns_(period_ns), is_hopeless_(is_hopeless) {}
  LaneTurn(const LaneTurn&) = delete;
  LaneTurn& operator=(const LaneTurn&) = delete;
  ~LaneTurn() override;
  void reach() override;

 private:
  uint64_t rank() const;

  const Order& order_;
  const int64_t period_ns_;
  const bool is_hopeless_;
  const int64_t start_cpu_ns_ = now_ns(CLOCK_THREAD_CPUTIME_ID);
  bool has_turn_ = false;
  int64_t turn_ends_ns_ = 0;
};

}  // namespace fc
