// The news that the CUDA context is lost.
#pragma once

#include <atomic>

#include "core/posix.hpp"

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

}  // namespace fc
