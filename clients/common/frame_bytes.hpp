// A frame, as recordings and messages store and name it.
#pragma once

#include <framecast/framecast.hpp>

#include "core/pixel_format.hpp"

namespace fc::clients {

// Throws if this release has no such format.
PixelFormat pixel_format_of(const framecast::Frame& frame);

// 640x360 uyvy
std::string shape_of(const framecast::Frame& frame);

// The frame's rows end to end: in place if they already are, else gathered in `scratch`.
std::string_view unpadded(const framecast::Frame& frame, std::string& scratch);

}  // namespace fc::clients
