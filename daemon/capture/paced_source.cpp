#include "daemon/capture/paced_source.hpp"

#include "core/pulse.hpp"

namespace fc {

std::optional<Captured> PacedSource::next(const Event& stop) {
  const Rate rate = mode().fps.value();
  if (!start_ns_ && phase_) {
    const auto offset = static_cast<int64_t>(*phase_ * static_cast<double>(rate.period_ns()));
    start_ns_ = rate.time_of(rate.tick_at(now_ns() - offset) + 1) + offset;
  }
  if (!start_ns_) start_ns_ = now_ns();
  while (!Pulse::wait(stop, *start_ns_ + rate.time_of(next_tick_))) {
    const int64_t now = now_ns();
    const int64_t tick = std::max(next_tick_, rate.tick_at(now - *start_ns_));
    drops_.add(Drop::kLate, tick - next_tick_);
    next_tick_ = tick + 1;
    const int64_t due = *start_ns_ + rate.time_of(tick);
    Captured captured;
    captured.stamp = {due, now, due, static_cast<uint64_t>(tick), FRAMECAST_TIMESTAMP_SCHEDULE, rate};
    const std::optional<Drop> fault = fill(captured);
    if (!fault) return captured;
    drops_.add(*fault);
  }
  return std::nullopt;
}

}  // namespace fc
