// A V4L2 camera.
#pragma once

#include "daemon/capture/v4l2/queue.hpp"

namespace fc {

class V4l2Source final : public Source {
 public:
  V4l2Source(const CameraConfig& config, VideoSystem& system, DropCounts& drops);

  const SourceMode& mode() const override { return negotiated_.mode; }
  bool start(const BufferLender& lender) override;
  std::optional<Captured> next(const Event& stop) override;

 private:
  std::optional<BufferQueue::Filled> take_newest();
  void count_gap(const BufferQueue::Filled& filled);

  const CameraConfig& config_;
  DropCounts& drops_;
  const Device device_;
  const Negotiated negotiated_;
  std::optional<BufferQueue> queue_;
  std::optional<uint32_t> lent_;  // the buffer of the last picture
  std::optional<uint32_t> last_sequence_;
};

}  // namespace fc
