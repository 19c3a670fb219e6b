// Finds out whether the GPU reads the bytes that a driver has written. A GPU that is not coherent with the
// capture hardware may keep an earlier frame in its caches.
#pragma once

#include <vector>

#include "daemon/frame/frame.hpp"

namespace fc {

// For one run of a source. Nothing here allocates once it is made. Both calls throw GpuError.
class ReadCheck {
 public:
  enum class Verdict {
    kUndecided,  // nothing is known against it
    kFresh,      // a buffer has been filled again with other bytes, and the GPU has read those
    kStale,
  };
  static constexpr const char* kStaleText = "the GPU reads other bytes than the CPU does";

  explicit ReadCheck(const MemoryPlan& plan);

  // `frame` has a device address, and the GPU has not yet read it.
  Verdict look(const Frame& frame, int64_t now_ns);

 private:
  struct Sighting {
    const uint8_t* buffer;
    size_t digest;
  };

  size_t digest_by_gpu(const Frame& frame);
  size_t digest_by_cpu(const Frame& frame);
  void attach(const std::vector<HostBuffer>& buffers, Gpu::Owner owner);

  Gpu& gpu_;
  const std::vector<HostBuffer> window_;  // just one: the GPU copies some rows at a time into it
  std::vector<uint8_t> row_;
  std::vector<Sighting> sightings_;
  int looks_ = 0;
  int64_t last_look_ns_ = 0;
  Gpu::Stream stream_;  // last: it is drained before the memory is freed
};

}  // namespace fc
