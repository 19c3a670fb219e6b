#include "daemon/camera/checkpoints.hpp"

namespace fc {

void TimeLimit::reach() {
  if (now_ns() < next_look_ns_) return;
  const int64_t cpu_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
  if (!start_cpu_ns_) start_cpu_ns_ = cpu_ns;
  const int64_t left_ns = *start_cpu_ns_ + limit_ns_ - cpu_ns;
  if (left_ns <= 0) throw Abandoned();
  next_look_ns_ = now_ns() + left_ns;
}

LaneTurn::~LaneTurn() {
  if (has_turn_) CpuTurns::of_process().give_back();
}

void LaneTurn::reach() {
  constexpr int64_t kTurnLength = 2 * kMillisecond;
  if (now_ns() < turn_ends_ns_) return;
  const auto is_wanted = [this] { return order_.stretch == order_.output->stretch(); };
  if (!is_wanted()) throw Abandoned();
  has_turn_ = CpuTurns::of_process().take(rank(), has_turn_, is_wanted);
  if (!has_turn_) throw Abandoned();
  turn_ends_ns_ = now_ns() + kTurnLength;
}

uint64_t LaneTurn::rank() const {
  static std::atomic<uint64_t> last_of_all{UINT64_MAX / 2};
  const bool is_overdue = now_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns_ > period_ns_;
  return is_hopeless_ || is_overdue ? ++last_of_all : order_.output->serial();
}

}  // namespace fc
