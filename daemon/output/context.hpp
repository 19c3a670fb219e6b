// What every camera shares.
#pragma once

#include "daemon/capture/v4l2/system.hpp"
#include "daemon/memory/budget.hpp"
#include "daemon/memory/plan.hpp"
#include "ipc/server/publisher.hpp"

namespace fc {

// Set for good by a sticky CUDA error, after which no result of any camera can be trusted.
class Poison {
 public:
  void set() {
    set_ = true;
    event_.set();
  }
  bool is_set() const { return set_; }
  int fd() const { return event_.fd(); }

 private:
  std::atomic<bool> set_{false};
  Event event_;
};

struct Context {
  const MemoryPlan& plan;
  MemoryBudget& budget;
  Publisher& publisher;
  VideoSystem& video;
  Poison& poison;
};

}  // namespace fc
