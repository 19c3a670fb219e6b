// A V4L2 camera.
#pragma once

#include "daemon/capture/v4l2/control_keeper.hpp"
#include "daemon/capture/v4l2/frame_clock.hpp"
#include "daemon/capture/v4l2/loss_counter.hpp"
#include "daemon/capture/v4l2/queue.hpp"
#include "daemon/prepare/jpeg_decoder.hpp"

namespace fc {

class V4l2Source final : public Source {
 public:
  V4l2Source(const CameraConfig& config, Device device, VideoSystem& system, DropCounts& drops,
             ControlKeeper& controls);

  const SourceMode& mode() const override { return negotiated_.mode; }
  bool start(const BufferLender& lender) override;
  std::optional<Captured> next(const Event& stop) override;
  bool decode(Captured& captured) override { return decoder_.decode(captured, made_, mode()); }
  void restart() override;

 private:
  // A frame in the driver's buffers. With alternate fields it has two, and `first` holds the earlier.
  struct Held {
    BufferQueue::Filled first;
    std::optional<BufferQueue::Filled> second;
  };

  bool start_queue(const BufferLender& lender);
  void begin_run();
  std::optional<Held> take_newest();
  std::optional<Held> pair_field(const BufferQueue::Filled& field);
  void give_back(const Held& held);
  void reject(const BufferQueue::Filled& filled, Drop cause);
  Picture hand_over(const Held& held);
  void check_source(bool holding_frame);
  [[noreturn]] void fail_stalled() const;

  const CameraConfig& config_;
  DropCounts& drops_;
  ControlKeeper& controls_;
  const Device device_;
  ChangeWatch watch_;
  const Signal signal_;
  Negotiated negotiated_;
  FrameClock clock_;
  std::optional<BufferQueue> queue_;
  HostBuffer made_;  // for a frame that has to be decoded or woven
  JpegDecoder decoder_;

  // Since streaming last started.
  std::optional<LossCounter> losses_;
  std::optional<BufferQueue::Filled> lone_field_;  // waiting for its partner

  std::optional<uint32_t> lent_;  // the buffer of the last picture
  int64_t patience_ns_ = 0;       // for the next good frame
  uint64_t faults_ = 0;           // since the last good frame
};

}  // namespace fc
