#include "daemon/camera/placement.hpp"

#include <algorithm>

namespace fc {
namespace {

int64_t load_on_camera(const std::vector<Placement>& outputs) {
  int64_t load_ns = 0;
  for (const Placement& output : outputs) {
    if (output.place == Place::kCamera) load_ns += output.cost_ns;
  }
  return load_ns;
}

Placement* dearest_on_camera(std::vector<Placement>& outputs) {
  Placement* dearest = nullptr;
  for (Placement& output : outputs) {
    if (output.place != Place::kCamera) continue;
    if (!dearest || output.cost_ns >= dearest->cost_ns) dearest = &output;  // of equals, the latest goes
  }
  return dearest;
}

Placement* cheapest_that_may_return(std::vector<Placement>& outputs) {
  Placement* cheapest = nullptr;
  for (Placement& output : outputs) {
    if (output.place != Place::kLane || !output.may_return) continue;
    if (!cheapest || output.cost_ns < cheapest->cost_ns) cheapest = &output;
  }
  return cheapest;
}

}  // namespace

void place(std::vector<Placement>& outputs, int64_t period_ns) {
  const int64_t most_ns = period_ns / 4;
  const int64_t comfortable_ns = period_ns / 8;
  if (load_on_camera(outputs) > most_ns) {
    while (load_on_camera(outputs) > most_ns) dearest_on_camera(outputs)->place = Place::kLane;
    return;
  }
  Placement* cheapest = cheapest_that_may_return(outputs);
  if (cheapest && load_on_camera(outputs) + cheapest->cost_ns < comfortable_ns)
    cheapest->place = Place::kCamera;
}

}  // namespace fc
