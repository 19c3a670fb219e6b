// libjpeg's decompressor, with its errors turned into a result.
#pragma once

#include <algorithm>
#include <csetjmp>
#include <cstdio>

#include "core/image.hpp"

// After <cstdio>, and in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace fc {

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

}  // namespace fc
