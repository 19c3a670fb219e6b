// YUV4MPEG2: one line that describes the video, then planar frames.
#pragma once

#include <framecast/framecast.hpp>
#include <string>
#include <string_view>

namespace fc::cli {

// Whether such frames go into a .y4m file without loss. The functions below take no others.
bool y4m_holds(std::string_view format);

// Without its line end. It has the rate of `first`, and all else of `frame`.
std::string y4m_header(const framecast::Frame& frame, const framecast_frame_info& first);

// A file has one rate, but a camera's can change, as a webcam's does in the dark.
class Y4mClock {
 public:
  explicit Y4mClock(const framecast_frame_info& first) : first_(first) {}

  bool keeps_rate(const framecast_frame_info& frame) const;
  // How often to write each frame, in order, so that the file plays for as long as they took. It is 1 for
  // as long as they have the file's rate.
  int64_t copies_of(const framecast_frame_info& frame);

 private:
  const framecast_frame_info first_;
  double owed_ = 0;  // of a frame of the file
};

void append_y4m_frame(const framecast::Frame& frame, std::string& bytes);

}  // namespace fc::cli
