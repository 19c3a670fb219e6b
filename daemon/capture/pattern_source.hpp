// Colour bars, with the frame's number along the top and the bottom so that loss and tearing can be seen.
#pragma once

#include "daemon/capture/paced_source.hpp"

namespace fc {

// The bars are drawn once. A frame only redraws the cells of the counter that have changed.
class PatternSource final : public PacedSource {
 public:
  PatternSource(const CameraConfig& config, DropCounts& drops) : PacedSource(stated_mode(config), drops) {}
  bool start(const BufferLender& lender) override;

 private:
  Picture picture(uint64_t sequence) override;
  void draw_counter(uint32_t value, uint32_t changed_bits);

  HostBuffer buffer_;
  uint32_t shown_ = 0;
};

}  // namespace fc
