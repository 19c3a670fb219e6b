#include "daemon/capture/paced_source.hpp"

namespace fc {

SourceMode PacedSource::stated_mode(const CameraConfig& config) {
  const ImageLayout layout = expected_input(config).value();
  return {{layout}, {}, choose_colour(config, std::nullopt, layout.size), config.fps, config.location};
}

std::optional<Captured> PacedSource::next(const Event& stop) {
  const Rate rate = mode_.fps.value();
  if (!start_ns_) start_ns_ = now_ns();
  if (stop.wait_until(*start_ns_ + rate.time_of(next_tick_))) return std::nullopt;
  const int64_t now = now_ns();
  const int64_t tick = std::max(next_tick_, rate.tick_at(now - *start_ns_));
  drops_.add(Drop::kLate, tick - next_tick_);
  next_tick_ = tick + 1;
  const int64_t due = *start_ns_ + rate.time_of(tick);
  const auto sequence = static_cast<uint64_t>(tick);
  return Captured{picture(sequence), due, now, due, sequence, FRAMECAST_TIMESTAMP_SCHEDULE};
}

}  // namespace fc
