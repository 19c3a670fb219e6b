// What a ROS image cannot say of a frame, as the JSON that an MCAP recording has beside it.
#pragma once

#include "stream.hpp"

namespace fc::cli {

// A frame does not tell all that its replay needs, so this also asks the daemon about the stream.
class FrameInfoWriter {
 public:
  explicit FrameInfoWriter(const StreamRequest& request);

  std::string json_of(const framecast::Frame& frame);

 private:
  int sample_shift();

  const std::string dir_, camera_;
  const bool is_raw_;
  int sample_shift_ = 0;
  int64_t next_question_ns_ = 0;
};

}  // namespace fc::cli
