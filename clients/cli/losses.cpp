#include "losses.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/time.hpp"
#include "terminal.hpp"

namespace fc::cli {
namespace {

using std::to_string;

constexpr const char* kSlowWriting = "because writing fell behind by more than --backlog";

// The frames between these two that were never published, and so left no hole in `sequence`.
uint64_t dropped_between(const framecast_frame_info& last, const framecast_frame_info& next) {
  const uint64_t expected = last.driver_sequence + next.skipped + 1;
  const uint64_t missing = std::max(next.driver_sequence, expected) - expected;
  if (next.fps_denominator == 0) return missing;
  // An output with `fps` passes frames over on purpose. It has lost one only if a tick of its grid is empty.
  const auto tick = [&](int64_t ns) {
    return static_cast<int64_t>(__int128{ns} * next.fps_numerator /
                                (__int128{1000000000} * next.fps_denominator));
  };
  const int64_t empty =
      tick(next.timestamp_ns) - tick(last.timestamp_ns) - 1 - static_cast<int64_t>(next.skipped);
  return std::min<uint64_t>(missing, std::max<int64_t>(empty, 0));
}

// The time without frames between these two, if the camera was opened again in between. Otherwise 0.
int64_t outage_ns(const framecast_frame_info& last, const framecast_frame_info& next) {
  const int64_t period_ns = next.fps_numerator == 0 ? 0 : kSecond * next.fps_denominator / next.fps_numerator;
  const int64_t hole_ns =
      next.timestamp_ns - last.timestamp_ns - static_cast<int64_t>(next.skipped + 1) * period_ns;
  const bool has_restarted = next.epoch != last.epoch || next.driver_sequence <= last.driver_sequence;
  return has_restarted && hole_ns > period_ns / 2 ? hole_ns : 0;
}

std::string seconds_text(int64_t ns) {
  char text[32];
  std::snprintf(text, sizeof text, "%.2f s", static_cast<double>(ns) / kSecond);
  return text;
}

}  // namespace

void Losses::look_before(const framecast_frame_info& frame, int64_t number) {
  const std::optional<framecast_frame_info> last = std::exchange(last_, frame);
  if (!last) return;
  const std::string gap = label_ + "gap before frame " + to_string(number) + ": ";
  const bool is_new_stream = frame.epoch != last->epoch;
  if (is_new_stream) say(gap + "the stream restarted");
  if (const int64_t away_ns = outage_ns(*last, frame); away_ns > 0) {
    say(gap + "the camera was away for " + seconds_text(away_ns));
    ++outages_;
    away_ns_ += away_ns;
  }
  if (frame.skipped > 0) {
    const char* cause = is_new_stream ? "at the restart" : kSlowWriting;
    say(gap + to_string(frame.skipped) + " skipped, " + cause);
    skipped_ += frame.skipped;
  }
  if (is_new_stream) return;
  if (const uint64_t dropped = dropped_between(*last, frame); dropped > 0) {
    say(gap + to_string(dropped) + " dropped by the camera");
    dropped_ += dropped;
  }
}

void Losses::look_at_end(const framecast_frame_info& frame, int64_t end_ns) {
  if (!last_ || frame.skipped == 0 || end_ns <= last_->timestamp_ns) return;
  const int64_t period_ns =
      (frame.timestamp_ns - last_->timestamp_ns) / static_cast<int64_t>(frame.skipped + 1);
  const uint64_t in_time = (end_ns - last_->timestamp_ns - 1) / std::max<int64_t>(period_ns, 1);
  const uint64_t skipped = std::min(frame.skipped, in_time);
  if (skipped > 0) say(label_ + "gap at the end: " + to_string(skipped) + " skipped, " + kSlowWriting);
  skipped_ += skipped;
}

std::string Losses::counts() const {
  return to_string(skipped_) + " skipped, " + to_string(dropped_) + " dropped";
}

std::string Losses::summary() const {
  const std::string outages =
      "; " + to_string(outages_) + (outages_ == 1 ? " outage of " : " outages of ") + seconds_text(away_ns_);
  return counts() + " by the camera" + (outages_ > 0 ? outages : "");
}

}  // namespace fc::cli
