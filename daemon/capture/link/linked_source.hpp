// The frames that another process draws in buffers of ours, for as long as they keep their mode.
#pragma once

#include "daemon/capture/frame_clock.hpp"
#include "daemon/capture/link/intake.hpp"
#include "daemon/capture/rate_meter.hpp"

namespace fc {

// The sender can write to the buffers at any time. So no frame is keepable, and the worst that it can do is
// to spoil its own picture while that is converted.
class LinkedSource final : public Source {
 public:
  // `intake` has an offer, which start() accepts. The arguments must outlive this.
  LinkedSource(const CameraConfig& config, DropCounts& drops, Intake& intake);

  const SourceMode& mode() const override { return mode_; }
  bool start(const BufferSupply& supply) override;
  std::optional<Captured> next(const Event& stop) override;
  void restart() override { is_paused_ = true; }

 private:
  bool await_frame(const Event& stop);
  void check(const FrameNote& note) const;
  Stamp stamp_of(const FrameNote& note);
  bool is_overtaken(const Stamp& stamp) const;
  std::optional<Picture> picture_of(const FrameNote& note);

  DropCounts& drops_;
  Intake& intake_;
  const bool is_live_;
  const SourceMode mode_;
  const size_t frame_bytes_;  // the most, if frames are JPEGs
  const int64_t stall_timeout_ns_;
  SharedMemory buffers_;
  std::vector<uint8_t> jpeg_;  // a copy, since decoders count on bytes that stay as they are
  const std::shared_ptr<PictureBuffer> view_ = PictureBuffer::make();
  std::optional<FrameNote> held_;
  FrameClock clock_;
  RateMeter meter_;
  uint64_t sequence_ = 0;
  bool is_paused_ = false;  // a stall has been reported, and no frame has come since
};

}  // namespace fc
