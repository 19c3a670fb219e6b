#include "daemon/prepare/jpeg_decoder.hpp"

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstring>

// After <cstdio>, and in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace fc {
namespace {

constexpr uint8_t kMarkerPrefix = 0xFF, kStartOfImage = 0xD8, kStartOfScan = 0xDA;

// One serves one frame: libjpeg would keep a frame's tables for a later frame that has none.
class JpegReader {
 public:
  JpegReader(const uint8_t* data, size_t size) : data_(data), size_(size) {
    info.err = jpeg_std_error(&errors_);
    info.client_data = this;
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr common, int level) {
      if (level < 0 && !static_cast<JpegReader*>(common->client_data)->warns_of_padding()) give_up(common);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info); }

  // Runs `step` once the header is read. An error jumps out of it, so it may own nothing.
  template <class Step>
  bool read(const Step& step) {
    if (setjmp(escape_) != 0) return false;  // NOLINT(cert-err52-cpp): libjpeg has no other way to fail
    jpeg_create_decompress(&info);
    jpeg_mem_src(&info, data_, size_);
    jpeg_read_header(&info, TRUE);
    return (info.jpeg_color_space == JCS_YCbCr || info.jpeg_color_space == JCS_GRAYSCALE) && step();
  }

  Size size() const { return {static_cast<int>(info.image_width), static_cast<int>(info.image_height)}; }

  jpeg_decompress_struct info{};

 private:
  [[noreturn]] static void give_up(j_common_ptr common) {
    std::longjmp(static_cast<JpegReader*>(common->client_data)->escape_, 1);  // NOLINT(cert-err52-cpp)
  }

  // Zeros before a marker are padding. Other bytes there are left over from a scan that has lost its way.
  bool warns_of_padding() const {
    if (errors_.msg_code != JWRN_EXTRANEOUS_DATA) return false;
    const uint8_t* marker = info.src->next_input_byte;
    const int count = errors_.msg_parm.i[0];
    return count <= marker - data_ && std::all_of(marker - count, marker, [](uint8_t b) { return b == 0; });
  }

  const uint8_t* data_;
  size_t size_;
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

// Copies component `c` of the strip that starts at row `top` of the picture.
void store_strip(const jpeg_decompress_struct& info, int c, JSAMPARRAY rows, int top, const Image& to) {
  const FormatInfo& format = info_of(to.format);
  const int shift_x = c == 0 ? 0 : format.chroma_shift_x, shift_y = c == 0 ? 0 : format.chroma_shift_y;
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
  const jpeg_decompress_struct& info = reader.info;
  if (info.num_components == 1) return make_layout(PixelFormat::kGray, reader.size());
  const jpeg_component_info& chroma = info.comp_info[1];
  const PixelFormat format = 2 * chroma.h_samp_factor > info.max_h_samp_factor   ? PixelFormat::kI444
                             : 2 * chroma.v_samp_factor > info.max_v_samp_factor ? PixelFormat::kI422
                                                                                 : PixelFormat::kI420;
  return make_layout(format, reader.size());
}

bool JpegDecoder::decode(const uint8_t* data, size_t size, const Image& to) {
  constexpr int kMostRows = MAX_SAMP_FACTOR * DCTSIZE;
  // libjpeg writes whole blocks, also past the picture's edges.
  const size_t stride = to.size.width + kMostRows;
  strip_.resize(stride * kMostRows * kMaxPlanes);
  JSAMPROW rows[kMaxPlanes][kMostRows];
  JSAMPARRAY planes[kMaxPlanes];
  for (int c = 0; c < kMaxPlanes; ++c) {
    planes[c] = rows[c];
    for (int y = 0; y < kMostRows; ++y) rows[c][y] = strip_.data() + (c * kMostRows + y) * stride;
  }
  JpegReader reader(data, size);
  jpeg_decompress_struct& info = reader.info;
  return reader.read([&] {
    if (reader.size() != to.size) return false;
    info.raw_data_out = TRUE;
    jpeg_start_decompress(&info);
    while (info.output_scanline < info.output_height) {
      const auto top = static_cast<int>(info.output_scanline);
      if (jpeg_read_raw_data(&info, planes, kMostRows) == 0) return false;
      for (int c = 0; c < info_of(to.format).plane_count; ++c) store_strip(info, c, planes[c], top, to);
    }
    return jpeg_finish_decompress(&info) != FALSE;
  });
}

bool JpegDecoder::decode(Captured& captured, const HostBuffer& buffer, const SourceMode& mode) {
  if (!captured.jpeg) return true;
  if (!decode(captured.jpeg, captured.jpeg_size, view_of(mode.layout, buffer.host.get()))) return false;
  captured.picture = picture_in(buffer, mode);
  return true;
}

}  // namespace fc
