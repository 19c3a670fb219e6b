// libjpeg's decompressor, with its errors turned into a result.
#pragma once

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
      if (level < 0 && !static_cast<JpegReader*>(common->client_data)->warning_is_harmless()) give_up(common);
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
    if (info.jpeg_color_space != JCS_YCbCr && info.jpeg_color_space != JCS_GRAYSCALE)
      ERREXIT(&info, JERR_CONVERSION_NOTIMPL);
    has_one_scan_ = jpeg_has_multiple_scans(&info) == FALSE;
    return step();
  }

  // For a step that reads the planes as they are sampled.
  void start() {
    info.raw_data_out = TRUE;
    jpeg_start_decompress(&info);
  }

  Size size() const { return {static_cast<int>(info.image_width), static_cast<int>(info.image_height)}; }

  // As nearly every camera's JPEG has.
  bool has_one_huffman_scan() const { return has_one_scan_ && info.arith_code == FALSE; }

  // What libjpeg found wrong, in its own words, after read() has failed.
  void describe_fault(char (&text)[JMSG_LENGTH_MAX]) {
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info), text);
  }

  jpeg_decompress_struct info{};

 private:
  [[noreturn]] static void give_up(j_common_ptr common) {
    std::longjmp(static_cast<JpegReader*>(common->client_data)->escape_, 1);  // NOLINT(cert-err52-cpp)
  }

  // Whether every block of the picture may still be there. One that is not gives a warning of its own.
  bool warning_is_harmless() const {
    constexpr int kFirstMarker = 0xC0;
    switch (errors_.msg_code) {
      case JWRN_EXTRANEOUS_DATA:
      case JWRN_JFIF_MAJOR:
      case JWRN_NOT_SEQUENTIAL:
        return true;
      case JWRN_JPEG_EOF:  // nothing shows that whole scans are missing
        return has_one_scan_;
      case JWRN_MUST_RESYNC:  // stray bytes that look like a marker, and not a lost restart marker
        return errors_.msg_parm.i[0] < kFirstMarker;
      default:
        return false;
    }
  }

  const uint8_t* data_;
  size_t size_;
  bool has_one_scan_ = false;
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

}  // namespace fc
