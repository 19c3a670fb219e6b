#include "daemon/capture/rate_meter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace fc {
namespace {

constexpr double kRateTolerance = 0.04;
// Outside these, the clock has stood still or has jumped.
constexpr int64_t kShortestInterval = kMillisecond / 10, kLongestInterval = 60 * kSecond;

// A whole number where that is within a percent, or else thousandths.
Rate rate_of_period(double period_ns) {
  const double fps = kSecond / period_ns;
  const double whole = std::round(fps);
  if (std::abs(whole - fps) < fps / 100) return {static_cast<uint32_t>(whole), 1};
  return {static_cast<uint32_t>(std::lround(1000 * fps)), 1000};
}

}  // namespace

void RateMeter::add(int64_t stamp_ns) {
  const std::optional<int64_t> last_ns = std::exchange(last_ns_, stamp_ns);
  if (!last_ns) return;
  // Unsigned, since a broken clock may give anything.
  const auto interval_ns = static_cast<int64_t>(static_cast<uint64_t>(stamp_ns) - *last_ns);
  if (interval_ns < kShortestInterval || interval_ns > kLongestInterval) return;
  intervals_ns_[count_++ % intervals_ns_.size()] = interval_ns;
  if (count_ >= intervals_ns_.size()) revise();
}

// Only the middle half of the intervals counts, so that a pause or a burst changes nothing.
void RateMeter::revise() {
  auto sorted = intervals_ns_;
  std::sort(sorted.begin(), sorted.end());
  const size_t quarter = sorted.size() / 4;
  const int64_t* first = sorted.data() + quarter;
  const int64_t* end = first + 2 * quarter;
  const auto is_borne_out = [&](std::optional<Rate> rate) {
    if (!rate) return false;
    const auto period_ns = static_cast<double>(rate->period_ns());
    return period_ns >= (1 - kRateTolerance) * static_cast<double>(*first) &&
           period_ns <= (1 + kRateTolerance) * static_cast<double>(*(end - 1));
  };
  if (is_borne_out(rate_) && (rate_ == nominal_ || !is_borne_out(nominal_))) return;
  const double mean_ns = std::accumulate(first, end, 0.0) / static_cast<double>(end - first);
  rate_ = is_borne_out(nominal_) ? nominal_ : rate_of_period(mean_ns);
}

}  // namespace fc
