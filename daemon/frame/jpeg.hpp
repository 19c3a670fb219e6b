// What the markers and the header of a JPEG say, with no pixel decoded.
#pragma once

#include <optional>

#include "daemon/frame/mode.hpp"

namespace fc {

// JFIF fixes these. Webcams' drivers tag JPEG as they do uncompressed video, wrongly.
constexpr ColourTags kJpegColour{Matrix::kBt601, Range::kFull};

// The length of the JPEG at the start of these bytes, without what follows it. 0 unless its markers lead to
// its end.
size_t jpeg_length(const uint8_t* data, size_t size);

// The planar layout that keeps every sample of this JPEG. Empty unless it is 8-bit YCbCr or gray.
std::optional<ImageLayout> jpeg_layout(const uint8_t* data, size_t size);

}  // namespace fc
