// What a camera's thread does with each captured frame, for one run of a source. Nothing here allocates once
// it is made.
#pragma once

#include "daemon/camera/scheduler.hpp"
#include "daemon/capture/source.hpp"
#include "daemon/health/health.hpp"
#include "daemon/prepare/preparer.hpp"

namespace fc {

class FramePath {
 public:
  // The source has started. `lent`: its frames lie in the plan's capture buffers.
  FramePath(const Context& context, const CameraConfig& config, const Feed& feed, Source& source, bool lent,
            Scheduler& scheduler, Health& health);

  // With field_rate, it waits for the second field's turn, unless `stop` is set.
  void publish(Captured captured, const Event& stop);

 private:
  void deliver(const Event& stop);
  bool needs_picture() const;
  void publish_pass(const Delivery& delivery, int pass);
  void feed_lanes(const Frame& picture, const Delivery& delivery);
  void check_picture();

  const Poison& poison_;
  Source& source_;
  Scheduler& scheduler_;
  Health& health_;
  FramePool& spares_;
  Preparer preparer_;
  std::optional<PictureCheck> picture_check_;
  int64_t previous_ns_ = INT64_MIN / 2;  // the last frame's timestamp
  Due due_;
  Production production_;  // last: its stream is drained before the frame goes
};

}  // namespace fc
