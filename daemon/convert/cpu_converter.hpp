// The CPU back end, which reads a picture where it was captured and writes straight to the frame ring.
#pragma once

#include "daemon/convert/band_pool.hpp"
#include "daemon/convert/converter.hpp"

namespace fc {

class CpuConverter final : public Converter {
 public:
  CpuConverter(const MemoryPlan& plan, const Feed& feed, Terms terms);

  bool likes_batches() const override { return false; }
  void run(Batch& batch) override;

 private:
  void take(const Frame& frame) override;
  void convert(const Batch& batch, const Target& target);
  ConstImage developed(cpu::Checkpoint* checkpoint);

  const ImageLayout layout_;
  const std::shared_ptr<BandPool> helpers_;
  std::optional<PrivateRing> history_;  // for pictures that have to outlast their frames
  ConstImage current_{}, previous_{};
  HostBuffer developed_;
  bool is_developed_ = false;
};

}  // namespace fc
