// Carries out a memory plan for one camera.
#pragma once

#include <vector>

#include "daemon/convert/band_pool.hpp"
#include "daemon/convert/private_ring.hpp"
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
  const OutputSpec* spec;
  const OutputShape* shape;
  FrameBuffer* buffer;
  const HostBuffer* private_slot;  // where the GPU writes, if not to `buffer`
  uint8_t* on_card = nullptr;      // room for it in a discrete GPU's own memory
};

// Belongs to one thread at a time.
class Converter {
 public:
  struct Terms {
    bool direct = false;  // every picture comes with its device address
    bool may_spin = false;
    bool may_use_helpers = false;  // other threads
    Gpu::Priority priority = Gpu::Priority::kHigh;
  };

  Converter(const MemoryPlan& plan, const ImageLayout& input, Terms terms,
            Deinterlace deinterlace = Deinterlace::kNone);

  // The picture must stay as it is until the last convert() of it has returned.
  void load(const Picture& picture);
  // The next picture does not follow the last.
  void forget() { loaded_ = 0; }
  // False while adaptive deinterlacing has no earlier picture to compare with.
  bool primed() const { return deinterlace_ != Deinterlace::kAdaptive || loaded_ > 1; }

  // On return every target's frame buffer is complete. On a GpuError the stream is idle all the same, and
  // this converter must be destroyed before its private slots are used again.
  void convert(const std::vector<Target>& targets, int shown_field = 0);

 private:
  // A picture, where the back end can read it.
  struct Input {
    ConstImage image{};
    const HostBuffer* slot = nullptr;
    Gpu::Memory on_card;  // room for it in a discrete GPU's own memory
    bool uploaded = false;
  };

  Job make_job(const Target& target, uint8_t* output, int shown_field) const;
  bool by_gpu(const Target& target) const { return gpu_ && (target.spec->format || !input_ring_); }
  void convert_on_gpu(const std::vector<Target>& targets, int shown_field);
  bool attach_managed(const std::vector<Target>& targets, Gpu::Owner owner);
  void fill_input_ring();
  void upload(Input& input);
  void wait_for_gpu();

  Gpu* const gpu_;
  const ImageLayout input_layout_;
  const Deinterlace deinterlace_;
  const bool may_spin_;
  const std::shared_ptr<BandPool> helpers_;
  std::optional<PrivateRing> input_ring_;
  Picture picture_{};
  Input current_, previous_;   // the second only for adaptive deinterlacing
  bool copy_pending_ = false;  // of picture_, to the input ring
  uint64_t loaded_ = 0;
  int64_t last_wait_ns_ = 0;
  Gpu::Stream stream_;  // last: it is drained before the memory is freed
};

}  // namespace fc
