// What an output is to look like. Equal specs share one conversion.
#pragma once

#include "core/pixel_format.hpp"

namespace fc {

// The default is the camera's full picture as RGBA.
struct OutputSpec {
  PixelFormat format = PixelFormat::kRgba;
};

inline bool operator==(const OutputSpec& a, const OutputSpec& b) { return a.format == b.format; }

}  // namespace fc
