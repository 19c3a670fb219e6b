// YUV4MPEG2: one line that describes the video, then planar frames.
#pragma once

#include <framecast/framecast.hpp>
#include <string>
#include <string_view>

namespace fc::cli {

bool is_y4m_name(std::string_view path);

// Whether such frames go into a .y4m file without loss. The functions below take no others.
bool y4m_holds(std::string_view format);

// Without its line end.
std::string y4m_header(const framecast::Frame& frame);

void append_y4m_frame(const framecast::Frame& frame, std::string& bytes);

}  // namespace fc::cli
