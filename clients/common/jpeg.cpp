#include "jpeg.hpp"

#include <csetjmp>
#include <cstdio>
// jpeglib.h needs FILE.
#include <jpeglib.h>

namespace fc::clients {
namespace {

struct JpegJob {
  jpeg_compress_struct codec{};
  jpeg_error_mgr errors{};
  std::jmp_buf escape{};
};

// libjpeg leaves by longjmp, so nothing here may have a destructor.
bool compress_frame(JpegJob& job, const framecast::Frame& frame, int quality,
                    jpeg_destination_mgr& destination) {
  job.codec.err = jpeg_std_error(&job.errors);
  job.codec.client_data = &job;
  job.errors.error_exit = [](j_common_ptr codec) {
    std::longjmp(static_cast<JpegJob*>(codec->client_data)->escape, 1);
  };
  if (setjmp(job.escape) != 0) return false;
  jpeg_create_compress(&job.codec);
  job.codec.dest = &destination;
  job.codec.image_width = frame.width();
  job.codec.image_height = frame.height();
  const bool is_gray = frame.format() == "gray";
  job.codec.input_components = is_gray ? 1 : 3;
  job.codec.in_color_space = is_gray ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&job.codec);
  jpeg_set_quality(&job.codec, quality, TRUE);
  jpeg_start_compress(&job.codec, TRUE);
  while (job.codec.next_scanline < job.codec.image_height) {
    auto* row = const_cast<JSAMPLE*>(frame.data() + job.codec.next_scanline * frame.stride());
    if (jpeg_write_scanlines(&job.codec, &row, 1) == 0) return false;
  }
  jpeg_finish_compress(&job.codec);
  return true;
}

}  // namespace

std::string encode_jpeg(const framecast::Frame& frame, int quality) {
  // libjpeg-turbo's own bound for 4:2:0: three bytes for each pixel of whole blocks, and the headers.
  std::string bytes(size_t{3} * (frame.width() + 15) * (frame.height() + 15) + 2048, '\0');
  jpeg_destination_mgr destination{reinterpret_cast<JOCTET*>(bytes.data()), bytes.size(),
                                   [](j_compress_ptr) {}, [](j_compress_ptr) -> boolean { return FALSE; },
                                   [](j_compress_ptr) {}};
  JpegJob job;
  const bool done = compress_frame(job, frame, quality, destination);
  jpeg_destroy_compress(&job.codec);
  if (!done) throw std::runtime_error("libjpeg could not encode a frame");
  return bytes.substr(0, bytes.size() - destination.free_in_buffer);
}

}  // namespace fc::clients
