// The frames of Motion JPEG.
#pragma once

#include <optional>
#include <vector>

#include "daemon/capture/source.hpp"

namespace fc {

// JFIF fixes these. Webcams' drivers tag JPEG as they do uncompressed video, wrongly.
constexpr ColourTags kJpegColour{Matrix::kBt601, Range::kFull};

// The length of the JPEG at the start of these bytes, without what follows it. 0 unless its markers lead to
// its end.
size_t jpeg_length(const uint8_t* data, size_t size);

// The planar layout that keeps every sample of this JPEG. Empty unless it is 8-bit YCbCr or gray.
std::optional<ImageLayout> jpeg_layout(const uint8_t* data, size_t size);

// Decodes to planar YCbCr or gray with no colour conversion.
class JpegDecoder {
 public:
  // False if the JPEG is corrupt or not of `to`'s size. Chroma that is sampled otherwise than in `to` is
  // repeated or thinned out. It only writes to `to`, which may be uncached.
  bool decode(const uint8_t* data, size_t size, const Image& to);

  // Source::decode(), into `buffer`.
  bool decode(Captured& captured, const HostBuffer& buffer, const SourceMode& mode);

 private:
  std::vector<uint8_t> strip_;  // one row of blocks
};

}  // namespace fc
