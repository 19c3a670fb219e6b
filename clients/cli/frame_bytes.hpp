// A frame, as recordings store and name it.
#pragma once

#include <framecast/framecast.hpp>

namespace fc::cli {

// 640x360 uyvy
std::string shape_of(const framecast::Frame& frame);

// The frame's rows end to end: in place if they already are, else gathered in `scratch`.
std::string_view unpadded(const framecast::Frame& frame, std::string& scratch);

}  // namespace fc::cli
