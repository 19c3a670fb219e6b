// What a camera's thread does with each captured frame, for one run of a source. Nothing here allocates once
// it is made.
#pragma once

#include "daemon/camera/capture_trial.hpp"
#include "daemon/camera/scheduler.hpp"
#include "daemon/health/health.hpp"
#include "daemon/health/jpeg_watch.hpp"
#include "daemon/prepare/preparer.hpp"

namespace fc {

class FramePath {
 public:
  // `trial` has started the source.
  FramePath(const Context& context, const CameraConfig& config, const Feed& feed, Source& source,
            const CaptureTrial& trial, Scheduler& scheduler, Health& health);

  // With field_rate, it waits for the second field's turn, unless `stop` is set. Returns nothing, except
  // when the camera's frames have just turned out to be of no use: then the reason.
  std::string publish(Captured captured, const Event& stop);

 private:
  bool is_corrupt(bool is_wanted, int64_t now_ns);
  std::string drop_corrupt(int64_t now_ns);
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
  JpegWatch jpeg_watch_;
  int64_t previous_ns_ = INT64_MIN / 2;  // the last frame's timestamp
  Due due_;
  Production production_;  // last: its stream is drained before the frame goes
};

}  // namespace fc
