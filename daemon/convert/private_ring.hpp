// Buffers that the GPU and the CPU use in turn, and that no other process sees.
#pragma once

#include <array>

#include "daemon/memory/needs.hpp"

namespace fc {

// One allocation a slot, because an attach covers a whole allocation.
class PrivateRing {
 public:
  // With no kind, of ordinary memory.
  PrivateRing(const MemoryPlan& plan, std::optional<MemoryKind> kind, size_t bytes) {
    for (HostBuffer& slot : slots_) {
      slot = kind ? plan.allocate(*kind, bytes) : ordinary_buffer(bytes);
      std::fill_n(slot.host.get(), bytes, 0);  // takes the page faults off the frame path
    }
  }

  const HostBuffer& next() { return slots_[turn_++ % slots_.size()]; }

 private:
  std::array<HostBuffer, kPrivateRingDepth> slots_;
  size_t turn_ = 0;
};

}  // namespace fc
