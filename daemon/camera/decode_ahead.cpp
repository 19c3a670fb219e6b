#include "daemon/camera/decode_ahead.hpp"

#include "daemon/camera/thread_policy.hpp"

namespace fc {

DecodeAhead::DecodeAhead(const Context& context, const Feed& feed, Scheduler& scheduler, FramePool& spares,
                         Health& health, const Event& wake)
    : feed_(feed),
      scheduler_(scheduler),
      spares_(spares),
      health_(health),
      wake_(wake),
      reservation_(context.budget) {}

DecodeAhead::~DecodeAhead() {
  team_.reset();
  scheduler_.set_spares_for_decoders(0);
}

void DecodeAhead::follow(const DecoderRace& race, std::optional<Rate> fps) {
  if (!race.is_decided() || team_) return;
  // Between two fields the camera waits, and a decoder's call would end that wait.
  const bool may_start = fps && !was_refused_ && !race.gpu_leads() && feed_.passes == 1;
  const size_t threads =
      may_start ? decoders_needed(race.cpu_ns(), fps->period_ns(), cpus_of_this_thread()) : 1;
  if (threads > 1) start_team(threads);
  health_.decodes_with(race.gpu_leads() ? "nvjpeg" : "libjpeg", threads_);
}

void DecodeAhead::start_team(size_t threads) {
  const SourceMode& mode = feed_.mode;
  try {
    const size_t bytes_each = round_up_to_page(mode.layout.bytes) + round_up_to_page(mode.jpeg_bytes);
    reservation_.resize(threads * bytes_each, "decoding on " + std::to_string(threads) + " threads",
                        "size or fps");
    scheduler_.set_spares_for_decoders(threads);
    team_.emplace(mode, threads, wake_);
    reservation_.set_taken(true);
    threads_ = threads;
  } catch (const std::exception& error) {
    if (is_sticky(error)) throw;
    was_refused_ = true;
    scheduler_.set_spares_for_decoders(0);
    reservation_.shrink_to(0);
    health_.warn(std::string("one thread cannot decode every frame, and ") + error.what());
  }
}

bool DecodeAhead::takes(const Captured& captured, Source& source) {
  const Stamp& stamp = captured.stamp;
  if (team_ && team_->is_full()) {
    health_.drops().add(Drop::kLate);
    return true;
  }
  const Interval interval{std::exchange(previous_ns_, stamp.timestamp_ns), stamp.timestamp_ns, stamp.fps};
  if (!team_) return false;
  const bool is_wanted = scheduler_.expects_to_read(interval);
  if (!is_wanted && team_->is_empty()) return false;
  team_->add(captured, is_wanted ? spares_.take() : std::nullopt);
  if (!source.intact()) {
    team_->withdraw();
    health_.drops().add(Drop::kDamaged);
  }
  return true;
}

}  // namespace fc
