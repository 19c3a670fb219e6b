// A V4L2 camera.
#pragma once

#include "daemon/capture/v4l2/frame_clock.hpp"
#include "daemon/capture/v4l2/loss_counter.hpp"
#include "daemon/capture/v4l2/queue.hpp"

namespace fc {

class V4l2Source final : public Source {
 public:
  V4l2Source(const CameraConfig& config, Device device, VideoSystem& system, DropCounts& drops);

  const SourceMode& mode() const override { return negotiated_.mode; }
  bool start(const BufferLender& lender) override;
  std::optional<Captured> next(const Event& stop) override;
  void restart() override;

 private:
  void begin_run();
  std::optional<BufferQueue::Filled> take_newest();
  void check_source(bool holding_frame);
  [[noreturn]] void fail_stalled() const;

  const CameraConfig& config_;
  DropCounts& drops_;
  const Device device_;
  ChangeWatch watch_;
  const Signal signal_;
  Negotiated negotiated_;
  FrameClock clock_;
  std::optional<BufferQueue> queue_;

  // Since streaming last started.
  std::optional<LossCounter> losses_;
  std::optional<uint32_t> lent_;  // the buffer of the last picture
  int64_t patience_ns_ = 0;       // for the next good frame
  uint64_t faults_ = 0;           // since the last good frame
};

}  // namespace fc
