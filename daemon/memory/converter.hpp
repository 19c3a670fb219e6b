// Carries out a memory plan for one camera.
#pragma once

#include <vector>

#include "daemon/memory/private_ring.hpp"
#include "ipc/ring/writer.hpp"

namespace fc {

// A captured picture.
struct Picture {
  ConstImage host;
  std::optional<ConstImage> device;  // the same bytes, if the GPU can read them where they are
  Colour colour;
};

// One result to make of it.
struct Target {
  ImageLayout layout;
  FrameBuffer* buffer;
  const HostBuffer* private_slot;  // where the kernel writes, if not to `buffer`
};

// Belongs to the camera's thread.
class Converter {
 public:
  // `direct` promises that every picture comes with its device address.
  Converter(const MemoryPlan& plan, const ImageLayout& input, bool direct);

  // On return every target's frame buffer is complete. On a GpuError the stream is idle all the same, and
  // this converter must be destroyed before its private slots are used again.
  void convert(const Picture& picture, const std::vector<Target>& targets);

 private:
  void convert_on_gpu(const Picture& picture, const std::vector<Target>& targets);
  bool attach_managed(const HostBuffer* input, const std::vector<Target>& targets, Gpu::Owner owner);

  Gpu* const gpu_;
  const ImageLayout input_layout_;
  std::optional<PrivateRing> input_ring_;
  Gpu::Stream stream_;  // last: it is drained before the ring is freed
};

}  // namespace fc
