#include "daemon/frame/jpeg.hpp"

#include <cstring>

#include "daemon/frame/jpeg_reader.hpp"

namespace fc {
namespace {

constexpr uint8_t kMarkerPrefix = 0xFF, kStartOfImage = 0xD8, kStartOfScan = 0xDA;

PixelFormat planar_format_of(const jpeg_decompress_struct& info) {
  if (info.num_components == 1) return PixelFormat::kGray;
  const jpeg_component_info& chroma = info.comp_info[1];
  if (2 * chroma.h_samp_factor > info.max_h_samp_factor) return PixelFormat::kI444;
  if (2 * chroma.v_samp_factor > info.max_v_samp_factor) return PixelFormat::kI422;
  return PixelFormat::kI420;
}

}  // namespace

size_t jpeg_length(const uint8_t* data, size_t size) {
  if (size < 4 || data[0] != kMarkerPrefix || data[1] != kStartOfImage) return 0;
  bool has_scan = false;
  for (size_t at = 2; at + 1 < size;) {
    const auto* prefix = static_cast<const uint8_t*>(std::memchr(data + at, kMarkerPrefix, size - at - 1));
    if (!prefix) return 0;
    at = prefix - data + 1;
    const uint8_t marker = data[at];
    // Stuffing, fill and restart markers have no segment.
    if (marker == 0 || marker == kMarkerPrefix || (marker & ~7) == JPEG_RST0) continue;
    if (marker == JPEG_EOI) return has_scan ? at + 1 : 0;
    if (marker == kStartOfImage || at + 2 >= size) return 0;
    has_scan |= marker == kStartOfScan;
    at += 1 + (data[at + 1] << 8 | data[at + 2]);
  }
  return 0;
}

std::optional<ImageLayout> jpeg_layout(const uint8_t* data, size_t size) {
  JpegReader reader(data, size);
  if (!reader.read([] { return true; })) return std::nullopt;
  return make_layout(planar_format_of(reader.info), reader.size());
}

}  // namespace fc
