#include "daemon/prepare/jpeg_decoder.hpp"

#include <cstring>

#include "daemon/frame/jpeg_reader.hpp"
#include "daemon/prepare/scan_check.hpp"

namespace fc {
namespace {

constexpr int kMostStripRows = MAX_SAMP_FACTOR * DCTSIZE;

// libjpeg writes whole blocks, also past the picture's edges.
size_t strip_stride(Size size) { return size.width + kMostStripRows; }

// Copies component `c` of the strip that starts at row `top` of the picture.
void store_strip(const jpeg_decompress_struct& info, int c, JSAMPARRAY rows, int top, const Image& to) {
  const FormatInfo& format = info_of(to.format);
  const int shift_x = c == 0 ? 0 : format.chroma_shift_x;
  const int shift_y = c == 0 ? 0 : format.chroma_shift_y;
  const int end = std::min(to.size.height, top + info.max_v_samp_factor * DCTSIZE);
  const size_t width = row_bytes(to.format, c, to.size.width);
  for (int y = top; y < end; y += 1 << shift_y) {
    uint8_t* line = to.plane[c] + (y >> shift_y) * to.stride[c];
    if (c >= info.num_components) {
      std::memset(line, 128, width);
      continue;
    }
    const uint8_t* from = rows[(y - top) * info.comp_info[c].v_samp_factor / info.max_v_samp_factor];
    const int step = info.comp_info[c].h_samp_factor << shift_x;
    if (step == info.max_h_samp_factor) {
      std::memcpy(line, from, width);
      continue;
    }
    for (size_t x = 0; x < width; ++x) line[x] = from[x * step / info.max_h_samp_factor];
  }
}

}  // namespace

JpegDecoder::JpegDecoder(Size size) : size_(size), strip_(strip_stride(size) * kMostStripRows * kMaxPlanes) {}

// `step` reads the rows. Whatever follows the last of them is no part of the picture, and is not read.
template <class Step>
bool JpegDecoder::read(const Picture& jpeg, const Step& step) {
  JpegReader reader(jpeg.host.plane[0], jpeg_length_of(jpeg));
  std::optional<Size> other_size;
  const bool whole = reader.read([&] {
    if (reader.size() == size_) return step(reader);
    other_size = reader.size();
    return false;
  });
  if (whole) return true;
  other_size_ = other_size;
  reader.describe_fault(complaint_);
  return false;
}

std::string JpegDecoder::fault() const {
  if (other_size_)
    return "they are " + to_string(*other_size_) + ", where " + to_string(size_) + " was announced";
  return std::string("libjpeg says: ") + complaint_;
}

// With no `to`, the strips are only read.
bool JpegDecoder::read_strips(jpeg_decompress_struct& info, const Image* to) {
  JSAMPROW rows[kMaxPlanes][kMostStripRows];
  JSAMPARRAY planes[kMaxPlanes];
  for (int c = 0; c < kMaxPlanes; ++c) {
    planes[c] = rows[c];
    for (int y = 0; y < kMostStripRows; ++y)
      rows[c][y] = strip_.data() + (c * kMostStripRows + y) * strip_stride(size_);
  }
  while (info.output_scanline < info.output_height) {
    const auto top = static_cast<int>(info.output_scanline);
    const JDIMENSION rows_read = jpeg_read_raw_data(&info, planes, kMostStripRows);
    if (rows_read == 0) return false;
    for (int c = 0; to && c < info_of(to->format).plane_count; ++c) store_strip(info, c, planes[c], top, *to);
  }
  return true;
}

bool JpegDecoder::decode(const Picture& jpeg, const Image& to) {
  return read(jpeg, [&](JpegReader& reader) {
    reader.start();
    return read_strips(reader.info, &to);
  });
}

// Corruption shows in the entropy coding. libjpeg reads that for a component that is not needed too, but does
// not transform it.
bool JpegDecoder::check(const Picture& jpeg) {
  return read(jpeg, [&](JpegReader& reader) {
    jpeg_decompress_struct& info = reader.info;
    reader.start();
    if (reader.has_one_huffman_scan() && scan_is_flawless(info)) return true;
    for (int c = 0; c < info.num_components; ++c) info.comp_info[c].component_needed = FALSE;
    return read_strips(info, nullptr);
  });
}

}  // namespace fc
