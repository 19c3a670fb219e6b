#include "daemon/camera/placement.hpp"

namespace fc {
namespace {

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
  int64_t load_ns = 0;
  bool any_left = false;
  for (Placement& output : outputs) {
    if (output.place != Place::kCamera) continue;
    if (load_ns + output.cost_ns <= most_ns) {
      load_ns += output.cost_ns;
    } else {
      output.place = Place::kLane;
      any_left = true;
    }
  }
  Placement* cheapest = any_left ? nullptr : cheapest_that_may_return(outputs);
  if (cheapest && load_ns + cheapest->cost_ns < comfortable_ns) cheapest->place = Place::kCamera;
}

}  // namespace fc
