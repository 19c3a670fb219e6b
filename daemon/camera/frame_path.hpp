// What a camera's thread does with each captured frame, for one run of a source. Nothing here allocates once
// it is made, except to start a team of decoders.
#pragma once

#include "daemon/camera/capture_trial.hpp"
#include "daemon/camera/decode_ahead.hpp"
#include "daemon/camera/scheduler.hpp"
#include "daemon/health/health.hpp"
#include "daemon/health/jpeg_watch.hpp"
#include "daemon/prepare/preparer.hpp"
#include "daemon/tune/tuner.hpp"

namespace fc {

class FramePath {
 public:
  // `trial` has started the source. With field_rate, the wait for a second field's turn ends if `interrupt`
  // is set. Decoders on other threads set it too, to ask for publish_decoded().
  FramePath(const Context& context, const CameraConfig& config, const LiveIsp& isp, const Feed& feed,
            Source& source, const CaptureTrial& trial, Scheduler& scheduler, Health& health,
            const Event& interrupt);

  // Publishes the frame, or gives it to a decoder.
  void take(Captured captured);
  bool has_decoders() const { return ahead_.has_team(); }
  void publish_decoded();
  // The same, after waiting for the decoders.
  void publish_all();
  // Empty, except once after the camera's frames have turned out to be of no use: then the reason.
  std::string take_trouble() { return std::exchange(trouble_, {}); }

 private:
  void publish(Captured captured, Frame decoded);
  bool is_corrupt(bool is_wanted, int64_t now_ns);
  void drop_corrupt(int64_t now_ns);
  void deliver();
  bool needs_picture() const;
  void publish_pass(const Delivery& delivery, int pass);
  void feed_lanes(const Frame& picture, const Delivery& delivery);
  void tune();
  Tuning tuning() const { return tuner_ ? tuner_->tuning() : Tuning(); }
  void check_picture();

  const Poison& poison_;
  const Event& interrupt_;
  Source& source_;
  Scheduler& scheduler_;
  Health& health_;
  FramePool& spares_;
  DecodeAhead ahead_;
  Preparer preparer_;
  std::optional<Tuner> tuner_;
  std::optional<PictureCheck> picture_check_;
  JpegWatch jpeg_watch_;
  int64_t previous_ns_ = INT64_MIN / 2;  // the last frame's timestamp
  std::string trouble_;
  Due due_;
  Production production_;  // last: its stream is drained before the frame goes
};

}  // namespace fc
