// What a camera's thread does with each captured frame, for one run of a source. Nothing here allocates once
// it is made.
#pragma once

#include "daemon/health/health.hpp"
#include "daemon/output/output_set.hpp"

namespace fc {

class FramePath {
 public:
  // `direct`: the source's pictures come with device addresses.
  FramePath(const Context& context, const CameraConfig& config, const Feed& feed, Source& source, bool direct,
            const OutputSet& outputs, Health& health);

  // With field_rate, waits for the second field's turn, unless `stop` is set.
  void publish(Captured captured, const Event& stop);

 private:
  bool choose_outputs(const OutputSet::List& outputs, int64_t timestamp_ns);
  void feed_lanes(const Captured& captured);
  void publish_pass(const Captured& captured, int pass);
  void check_picture(Captured& captured);

  const Poison& poison_;
  Source& source_;
  const OutputSet& outputs_;
  Health& health_;
  Production production_;
  std::optional<PictureCheck> picture_check_;
  int64_t previous_ns_ = INT64_MIN / 2;  // the last frame's timestamp
  // Those that need this picture.
  std::vector<Output*> own_;
  std::vector<Lane*> lanes_;
  size_t lane_turn_ = 0;
};

}  // namespace fc
