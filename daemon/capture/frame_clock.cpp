#include "daemon/capture/frame_clock.hpp"

#include <framecast/framecast.h>

#include <algorithm>

namespace fc {

FrameClock::FrameClock(std::optional<Rate> fps, std::optional<int64_t> ahead_of_raw_ns)
    : period_ns_(fps.value_or(Rate{30, 1}).period_ns()), ahead_of_raw_ns_(ahead_of_raw_ns) {}

FrameClock::Time FrameClock::place(int64_t stamp_ns, const Clocks& now) {
  // `clock_ns` is the present on the clock in question. A driver that predicts the end of a frame runs ahead.
  const auto on = [&](int64_t clock_ns, uint8_t source) -> std::optional<Time> {
    if (stamp_ns <= 0 || stamp_ns < clock_ns - kSecond - 2 * period_ns_ || stamp_ns > clock_ns + period_ns_)
      return {};
    const int64_t ns = now.monotonic_ns + (stamp_ns - clock_ns);
    return ns > last_ns_ ? std::optional(Time{ns, source}) : std::nullopt;
  };
  std::optional<Time> time;
  if (ahead_of_raw_ns_) time = on(now.raw_ns + *ahead_of_raw_ns_, FRAMECAST_TIMESTAMP_DRIVER_OFFSET);
  // A Nano stamps with the raw clock itself, which drifts away from the monotonic one.
  const bool may_be_raw = ahead_of_raw_ns_ && stamp_ns <= now.raw_ns;
  if (!time && may_be_raw) time = on(now.raw_ns, FRAMECAST_TIMESTAMP_DRIVER_OFFSET);
  if (!time) time = on(now.monotonic_ns, FRAMECAST_TIMESTAMP_DRIVER);
  if (!time) time = on(now.realtime_ns, FRAMECAST_TIMESTAMP_DRIVER_OFFSET);
  if (!time) time = {std::max(now.monotonic_ns, last_ns_ + 1), FRAMECAST_TIMESTAMP_DEQUEUE};
  last_ns_ = time->ns;
  return *time;
}

}  // namespace fc
