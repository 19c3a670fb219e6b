// Colour bars, with the frame's number along the top and the bottom so that loss and tearing can be seen.
#pragma once

#include "daemon/capture/paced_source.hpp"
#include "daemon/capture/pattern_rows.hpp"

namespace fc {

// The bars are drawn once. A frame only redraws the cells of the counter that have changed.
class PatternSource final : public PacedSource {
 public:
  PatternSource(const CameraConfig& config, DropCounts& drops);
  const SourceMode& mode() const override { return mode_; }
  bool start(const BufferSupply& supply) override;

 private:
  std::optional<Drop> fill(Captured& captured) override;
  void fill_columns(int left, int right, int top, int bottom, PureColour colour);
  void finish_rows(int top, int bottom);
  void draw_counter(uint32_t value, uint32_t changed_bits);

  const SourceMode mode_;
  std::vector<PureColour> colours_;  // of one row, if the format is drawn by rows
  std::vector<uint8_t> row_;
  HostBuffer memory_;
  std::shared_ptr<PictureBuffer> buffer_;
  uint32_t shown_ = 0;
};

}  // namespace fc
