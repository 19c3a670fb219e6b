// The first line of a YUV4MPEG2 file.
#pragma once

#include "daemon/capture/source.hpp"

namespace fc {

constexpr size_t kLongestY4mLine = 4096;

struct Y4mHeader {
  size_t bytes = 0;  // of the line, with its end
  PixelFormat format = PixelFormat::kI420;
  Size size;
  std::optional<Rate> fps;
  std::optional<FieldLayout> fields = FieldLayout::kNone;  // empty: it changes from frame to frame
  double pixel_aspect = 1;
  ColourTags colour;
};

// Throws SourceDown, whose text starts with `name`.
Y4mHeader parse_y4m_header(std::string_view file, const std::string& name);

}  // namespace fc
