// The clock that keeps the cameras of one recording in step.
#pragma once

#include "daemon/capture/replay/bag.hpp"

namespace fc {

struct Timeline {
  int64_t start_ns;  // when the replay starts, on CLOCK_MONOTONIC
  int64_t lap_ns;    // from then until it starts again
};

// The timeline of the cameras that play this file now, or a new one if none does. It lasts while one has it.
// A new one has laps of `lap_ns`.
std::shared_ptr<const Timeline> join_timeline(const Bag& bag, bool loops, int64_t lap_ns);

}  // namespace fc
