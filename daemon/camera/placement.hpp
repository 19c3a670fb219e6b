// Which requested outputs a camera's own thread has time for. Nothing here reads a clock.
#pragma once

#include <cstdint>
#include <vector>

#include "daemon/frame/cost_history.hpp"

namespace fc {

enum class Place { kCamera, kLane };

struct Placement {
  Place place;
  int64_t cost_ns;
  bool may_return;  // from its lane, now
};

// Changes the `place` of those that should move. The outputs are in the order of their age. One goes to a
// lane if it does not fit in a quarter of the period after the older ones, so a newcomer displaces no one.
// Otherwise the cheapest on a lane returns, if all would then take less than an eighth. The gap keeps an
// output from going to and fro.
void place(std::vector<Placement>& outputs, int64_t period_ns);

}  // namespace fc
