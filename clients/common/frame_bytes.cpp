#include "frame_bytes.hpp"

namespace fc::clients {

PixelFormat pixel_format_of(const framecast::Frame& frame) {
  for (const FormatInfo& info : kFormats) {
    if (frame.format() == info.name) return info.format;
  }
  throw std::runtime_error("this framecast is older than the format " + std::string(frame.format()) +
                           "; upgrade it");
}

std::string shape_of(const framecast::Frame& frame) {
  return std::to_string(frame.width()) + "x" + std::to_string(frame.height()) + " " +
         std::string(frame.format());
}

std::string_view unpadded(const framecast::Frame& frame, std::string& scratch) {
  const auto pixels = [&](size_t plane) { return reinterpret_cast<const char*>(frame.data(plane)); };
  const framecast_plane* planes = frame.info().planes;
  size_t bytes = 0;
  bool has_gaps = false;
  for (size_t i = 0; i < frame.plane_count(); ++i) {
    has_gaps = has_gaps || pixels(i) != pixels(0) + bytes || planes[i].stride != planes[i].row_bytes;
    bytes += size_t{planes[i].row_bytes} * planes[i].rows;
  }
  if (!has_gaps) return {pixels(0), bytes};
  scratch.clear();
  for (size_t i = 0; i < frame.plane_count(); ++i) {
    for (size_t row = 0; row < planes[i].rows; ++row) {
      scratch.append(pixels(i) + row * planes[i].stride, planes[i].row_bytes);
    }
  }
  return scratch;
}

}  // namespace fc::clients
