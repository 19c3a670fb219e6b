#include "daemon/frame/jpeg.hpp"

#include <string_view>

#include "daemon/frame/jpeg_reader.hpp"

namespace fc {
namespace {

constexpr uint8_t kMarkerPrefix = 0xFF, kFirstMarker = 0xC0, kStartOfImage = 0xD8, kStartOfScan = 0xDA;
constexpr size_t kNowhere = std::string_view::npos;

// Stuffing, fill and restart markers have no segment, and nor have stray bytes that are no marker at all.
bool stands_alone(uint8_t marker) {
  return marker < kFirstMarker || marker == kMarkerPrefix || (marker & ~7) == JPEG_RST0;
}

// Zeros decode as picture, so padding would make a JPEG that was cut short look whole. A whole one can end in
// a few zeros of its own.
size_t length_without_padding(std::string_view jpeg) {
  constexpr size_t kMostOwnZeros = 8;
  return std::min(jpeg.size(), jpeg.find_last_not_of('\0') + 1 + kMostOwnZeros);
}

PixelFormat planar_format_of(const jpeg_decompress_struct& info) {
  if (info.num_components == 1) return PixelFormat::kGray;
  const jpeg_component_info& chroma = info.comp_info[1];
  if (2 * chroma.h_samp_factor > info.max_h_samp_factor) return PixelFormat::kI444;
  if (2 * chroma.v_samp_factor > info.max_v_samp_factor) return PixelFormat::kI422;
  return PixelFormat::kI420;
}

}  // namespace

JpegSpan find_jpeg(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  size_t start = bytes.find("\xFF\xD8");
  if (start == kNowhere) return {};
  bool has_segment = false, has_scan = false;
  size_t end = size;
  for (size_t at = bytes.find('\xFF', start + 2); at != kNowhere && at + 1 < size;) {
    const uint8_t marker = data[at + 1];
    size_t next = at + 1;
    if (marker == JPEG_EOI) return {start, has_scan ? at + 2 - start : 0};
    if (marker == kStartOfImage && has_segment) {
      end = at;
      break;
    }
    if (marker == kStartOfImage) {
      start = at;
    } else if (!stands_alone(marker) && at + 3 < size) {
      has_segment = true;
      has_scan = has_scan || marker == kStartOfScan;
      next = at + 2 + (data[at + 2] << 8 | data[at + 3]);
    }
    at = bytes.find('\xFF', next);
  }
  return {start, has_scan ? length_without_padding(bytes.substr(start, end - start)) : 0};
}

std::optional<ImageLayout> jpeg_layout(const uint8_t* data, size_t size) {
  JpegReader reader(data, size);
  if (!reader.read([] { return true; })) return std::nullopt;
  return make_layout(planar_format_of(reader.info), reader.size());
}

}  // namespace fc
