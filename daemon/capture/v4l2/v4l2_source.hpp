// A V4L2 camera.
#pragma once

#include "daemon/capture/frame_clock.hpp"
#include "daemon/capture/rate_meter.hpp"
#include "daemon/capture/v4l2/control_keeper.hpp"
#include "daemon/capture/v4l2/loss_counter.hpp"
#include "daemon/capture/v4l2/queue.hpp"
#include "daemon/capture/v4l2/v4l2_sensor.hpp"

namespace fc {

class V4l2Source final : public Source {
 public:
  V4l2Source(const CameraConfig& config, Device device, VideoSystem& system, DropCounts& drops,
             ControlKeeper& controls);

  const SourceMode& mode() const override { return negotiated_.mode; }
  std::optional<DriverTraits> driver() const override;
  bool start(const BufferSupply& supply) override;
  std::optional<Captured> next(const Event& stop) override;
  void restart() override;
  Sensor* sensor() override { return sensor_ ? &*sensor_ : nullptr; }

 private:
  // A frame in the driver's buffers. With alternate fields it has two, and `first` holds the earlier.
  struct Held {
    BufferQueue::Filled first;
    Frame second;
  };

  void begin_run();
  void apply_controls();
  LossCounter::Evidence loss_evidence() const;
  std::optional<Held> take_newest();
  std::optional<Held> complete_frame(BufferQueue::Filled filled);
  std::optional<Held> pair_field(BufferQueue::Filled field);
  bool are_partners(const BufferQueue::Filled& first, const BufferQueue::Filled& second) const;
  void reject(Drop cause);
  void check_source(bool holding_frame);
  [[noreturn]] void fail_stalled(int64_t waited_ns) const;

  const CameraConfig& config_;
  DropCounts& drops_;
  ControlKeeper& controls_;
  const int64_t start_patience_ns_;
  const Device device_;
  ChangeWatch watch_;
  const Signal signal_;
  Negotiated negotiated_;
  FrameClock clock_;
  RateMeter rate_meter_;
  std::optional<V4l2Sensor> sensor_;
  std::optional<BufferQueue> queue_;

  // Since streaming last started.
  std::optional<LossCounter> losses_;
  std::optional<BufferQueue::Filled> lone_field_;  // waiting for its partner

  int64_t patience_ns_ = 0;  // for the next good frame
  uint64_t faults_ = 0;      // since the last good frame
  Drop last_fault_ = Drop::kDamaged;
};

}  // namespace fc
