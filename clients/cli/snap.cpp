// framecast snap.
#include <png.h>

#include "commands.hpp"
#include "output_file.hpp"

namespace fc::cli {
namespace {

std::optional<png_uint_32> png_format(std::string_view format) {
  if (format == "rgba") return PNG_FORMAT_RGBA;
  if (format == "bgra") return PNG_FORMAT_BGRA;
  if (format == "rgb") return PNG_FORMAT_RGB;
  if (format == "bgr") return PNG_FORMAT_BGR;
  if (format == "gray") return PNG_FORMAT_GRAY;
  if (format == "gray16") return PNG_FORMAT_LINEAR_Y;
  return std::nullopt;
}

bool png_holds(std::string_view format) { return png_format(format).has_value(); }

std::string encode_png(const framecast::Frame& frame) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = frame.width();
  image.height = frame.height();
  image.format = png_format(frame.format()).value();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  const auto stride = static_cast<png_int_32>(frame.stride() / PNG_IMAGE_SAMPLE_COMPONENT_SIZE(image.format));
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
  const std::string png = encode_png(Stream(request).first_as(png_holds, "rgba"));
  OutputFile file(path);
  file.write(png);
  file.close();
}

}  // namespace fc::cli
