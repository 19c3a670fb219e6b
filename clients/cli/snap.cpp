#include <png.h>

#include "commands.hpp"
#include "output_file.hpp"

namespace fc::cli {
namespace {

std::string encode_png(const framecast::Frame& frame) {
  if (frame.format() != "rgba") {
    throw std::runtime_error("a PNG needs an rgba stream, and this one is " + std::string(frame.format()));
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = frame.width();
  image.height = frame.height();
  image.format = PNG_FORMAT_RGBA;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  const auto stride = static_cast<png_int_32>(frame.stride());
  if (!png_image_write_to_memory(&image, png.data(), &size, 0, frame.data(), stride, nullptr)) {
    throw std::runtime_error(std::string("cannot encode the PNG: ") + image.message);
  }
  png.resize(size);
  return png;
}

}  // namespace

void snap(StreamRequest request, const std::string& path) {
  refuse_terminal(path);
  request.options.set("hold", "1");
  const auto frame = Stream(request).next();
  if (!frame) throw std::runtime_error("stopped before a frame came");
  const std::string png = encode_png(*frame);
  OutputFile file(path);
  file.write(png);
  file.close();
}

}  // namespace fc::cli
