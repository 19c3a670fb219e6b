// How a thread waits for its stream.
#pragma once

#include "daemon/gpu/gpu.hpp"

namespace fc {

// A blocking wait ends well after the GPU does, so short waits are spent in other ways. The last wait
// predicts the next.
class GpuWait {
 public:
  GpuWait(Gpu& gpu, bool may_spin) : gpu_(gpu), may_spin_(may_spin) {}

  // As Gpu::synchronize().
  void synchronize(const Gpu::Stream& stream);

 private:
  void watch(const Gpu::Stream& stream, int64_t start_ns);

  Gpu& gpu_;
  const bool may_spin_;
  int64_t last_wait_ns_ = 0;
};

}  // namespace fc
