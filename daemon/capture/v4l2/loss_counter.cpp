#include "daemon/capture/v4l2/loss_counter.hpp"

#include <algorithm>
#include <utility>

namespace fc {

LossCounter::LossCounter(Evidence evidence, std::optional<Rate> fps)
    : evidence_(evidence), nominal_period_ns_(fps ? fps->period_ns() : 0) {
  intervals_ns_.fill(nominal_period_ns_);
}

uint64_t LossCounter::lost_before(uint32_t sequence, std::optional<int64_t> stamp_ns, int64_t now_ns) {
  return evidence_ == Evidence::kSequence ? by_sequence(sequence, now_ns) : by_time(stamp_ns);
}

uint64_t LossCounter::by_sequence(uint32_t sequence, int64_t now_ns) {
  const std::optional<uint32_t> last = std::exchange(last_sequence_, sequence);
  if (!last) {
    first_seen_ns_ = now_ns;
    return 0;
  }
  // Signed, a wrap is a small step forward, and a repeat or a restart is no step forward at all.
  const auto step = static_cast<int32_t>(sequence - *last);
  // A restart from high up looks like a leap, but one of more frames than the camera can have made.
  const int64_t most =
      (now_ns - first_seen_ns_ + 10 * kSecond) / std::max(nominal_period_ns_ / 2, kMillisecond / 10);
  return step > 1 && step <= most ? step - 1 : 0;
}

uint64_t LossCounter::by_time(std::optional<int64_t> stamp_ns) {
  constexpr int64_t kLongestGap = 60 * kSecond;  // beyond it, the clock has jumped
  if (!stamp_ns || *stamp_ns <= 0) {
    ++unstamped_;
    return 0;
  }
  const int64_t last = std::exchange(last_stamp_ns_, *stamp_ns);
  const int64_t buffers = 1 + std::exchange(unstamped_, 0);
  const int64_t gap = *stamp_ns - last;
  if (last == 0 || gap <= 0 || gap > kLongestGap) return 0;
  auto sorted = intervals_ns_;
  std::sort(sorted.begin(), sorted.end());
  const int64_t period = sorted[sorted.size() / 2];
  const bool is_pause = may_be_a_pause(gap);
  intervals_ns_[turn_++ % intervals_ns_.size()] = gap / buffers;
  if (is_pause) return 0;
  return period > 0 ? std::max<int64_t>(0, (gap + period / 2) / period - buffers) : 0;
}

bool LossCounter::may_be_a_pause(int64_t gap_ns) const {
  if (evidence_ != Evidence::kTimeWithPauses) return false;
  constexpr int64_t kMostPeriodsLost = 4;
  const int64_t previous_ns = turn_ == 0 ? kNever : intervals_ns_[(turn_ - 1) % intervals_ns_.size()];
  const bool ran_at_full_rate = previous_ns < nominal_period_ns_ + nominal_period_ns_ / 4;
  return !ran_at_full_rate || gap_ns > kMostPeriodsLost * nominal_period_ns_;
}

}  // namespace fc
