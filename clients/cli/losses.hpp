// The frames that are missing from a recording of one stream, and why.
#pragma once

#include <framecast/framecast.h>

#include <optional>
#include <string>

namespace fc::cli {

class Losses {
 public:
  // `label` starts each line that it says.
  explicit Losses(std::string label = {}) : label_(std::move(label)) {}

  // For every frame, in order. It says what is missing before this one, whose number in the file is `number`.
  void look_before(const framecast_frame_info& frame, int64_t number);

  // For the first frame that is not recorded. It counts those before it that were skipped before `end_ns`.
  void look_at_end(const framecast_frame_info& frame, int64_t end_ns = INT64_MAX);

  uint64_t frames() const { return skipped_ + dropped_; }
  // 2 skipped, 0 dropped
  std::string counts() const;
  // The same with their causes, and any outages.
  std::string summary() const;

 private:
  const std::string label_;
  std::optional<framecast_frame_info> last_;
  uint64_t skipped_ = 0, dropped_ = 0;
  int64_t outages_ = 0, away_ns_ = 0;
};

}  // namespace fc::cli
