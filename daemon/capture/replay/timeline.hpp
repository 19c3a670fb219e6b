// The clock that keeps the cameras of one recording in step.
#pragma once

#include "daemon/capture/replay/bag.hpp"

namespace fc {

struct Timeline {
  int64_t start_ns;  // when the recording's first message is due, on CLOCK_MONOTONIC
  int64_t lap_ns;    // from then until it is due again
};

// The timeline of the cameras that play this file now, or a new one if none does. It lasts while one has it.
// In a new one the last message is followed by a pause of `period_ns`.
std::shared_ptr<const Timeline> join_timeline(const Bag& bag, bool loops, int64_t period_ns);

}  // namespace fc
