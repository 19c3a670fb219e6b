// What the markers and the header of a JPEG say, with no pixel decoded.
#pragma once

#include <optional>

#include "daemon/frame/mode.hpp"

namespace fc {

// JFIF fixes these. Webcams' drivers tag JPEG as they do uncompressed video, wrongly.
constexpr ColourTags kJpegColour{Matrix::kBt601, Range::kFull};

// Where a JPEG lies among other bytes.
struct JpegSpan {
  size_t start = 0, length = 0;
};

// The first JPEG in these bytes, without what comes before and after it. Its length is 0 if its markers do
// not lead to a scan. It may lack its end marker, so only decoding tells whether it is whole.
JpegSpan find_jpeg(const uint8_t* data, size_t size);

// The planar layout that keeps every sample of this JPEG. Empty unless it is 8-bit YCbCr or gray.
std::optional<ImageLayout> jpeg_layout(const uint8_t* data, size_t size);

}  // namespace fc
