// What the outputs of every camera share.
#pragma once

#include "daemon/gpu/poison.hpp"
#include "daemon/memory/budget.hpp"
#include "daemon/memory/plan.hpp"
#include "ipc/server/publisher.hpp"

namespace fc {

struct Context {
  const MemoryPlan& plan;
  MemoryBudget& budget;
  Publisher& publisher;
  Poison& poison;
};

}  // namespace fc
