// Starts a team of decoders for a camera that turns out to need one, and feeds it.
#pragma once

#include "daemon/camera/scheduler.hpp"
#include "daemon/capture/source.hpp"
#include "daemon/health/health.hpp"
#include "daemon/prepare/decode_team.hpp"
#include "daemon/prepare/decoder_race.hpp"

namespace fc {

// There is one for each run of a source, on the camera's thread. A team lasts until the run ends.
class DecodeAhead {
 public:
  // The team sets `wake` when take() may have a frame.
  DecodeAhead(const Context& context, const Feed& feed, Scheduler& scheduler, FramePool& spares,
              Health& health, const Event& wake);
  DecodeAhead(const DecodeAhead&) = delete;
  DecodeAhead& operator=(const DecodeAhead&) = delete;
  ~DecodeAhead();

  // Follows the decoders' times, after each frame. If it starts a team, it allocates.
  void follow(const DecoderRace& race, std::optional<Rate> fps);
  bool has_team() const { return team_.has_value(); }

  // Returns false if the caller is to publish the frame itself, now.
  bool takes(const Captured& captured, Source& source);
  std::optional<DecodeTeam::Result> take() { return team_ ? team_->take() : std::nullopt; }
  void wait() {
    if (team_) team_->wait();
  }

 private:
  void start_team(size_t threads);

  const Feed& feed_;
  Scheduler& scheduler_;
  FramePool& spares_;
  Health& health_;
  const Event& wake_;
  Reservation reservation_;
  bool was_refused_ = false;
  int64_t previous_ns_ = INT64_MIN / 2;  // the last frame's timestamp
  size_t threads_ = 1;
  std::optional<DecodeTeam> team_;
};

}  // namespace fc
