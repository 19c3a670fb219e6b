#include "y4m.hpp"

#include <cmath>

namespace fc::cli {
namespace {

// Byte n of a component's row is at byte `offset + n * step` of that row of `plane`.
struct Samples {
  size_t plane, offset, step;
};

struct Y4mFormat {
  std::string_view format, chroma;
  std::vector<Samples> components;  // Y, Cb, Cr
  size_t sample_bytes = 1;
};

const Y4mFormat* find_y4m_format(std::string_view format) {
  static const std::vector<Y4mFormat> kFormats = {
      {"uyvy", "422", {{0, 1, 2}, {0, 0, 4}, {0, 2, 4}}},
      {"yuyv", "422", {{0, 0, 2}, {0, 1, 4}, {0, 3, 4}}},
      {"yvyu", "422", {{0, 0, 2}, {0, 3, 4}, {0, 1, 4}}},
      {"vyuy", "422", {{0, 1, 2}, {0, 2, 4}, {0, 0, 4}}},
      {"nv16", "422", {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}},
      {"i422", "422", {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
      {"i444", "444", {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
      {"nv12", "420jpeg", {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}},
      {"nv21", "420jpeg", {{0, 0, 1}, {1, 1, 2}, {1, 0, 2}}},
      {"i420", "420jpeg", {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
      {"yv12", "420jpeg", {{0, 0, 1}, {2, 0, 1}, {1, 0, 1}}},
      {"gray", "mono", {{0, 0, 1}}},
      {"gray16", "mono16", {{0, 0, 1}}, 2},
      {"depth16", "mono16", {{0, 0, 1}}, 2},
      {"nv61", "422", {{0, 0, 1}, {1, 1, 2}, {1, 0, 2}}},
      {"nv24", "444", {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}},
      {"nv42", "444", {{0, 0, 1}, {1, 1, 2}, {1, 0, 2}}},
  };
  for (const Y4mFormat& entry : kFormats) {
    if (entry.format == format) return &entry;
  }
  return nullptr;
}

// The nearest with a short denominator, because ffmpeg 5 reads only 96 bytes of header.
std::string ratio_text(double value) {
  const auto error = [&](int bottom) { return std::abs(std::round(value * bottom) / bottom - value); };
  int best = 1;
  for (int bottom = 2; bottom < 1000; ++bottom) {
    if (error(bottom) < error(best) - 1e-12) best = bottom;
  }
  return std::to_string(std::max(1L, std::lround(value * best))) + ":" + std::to_string(best);
}

const char* matrix_name(int matrix) {
  if (matrix == FRAMECAST_MATRIX_BT601) return "bt601";
  if (matrix == FRAMECAST_MATRIX_BT709) return "bt709";
  return "bt2020";
}

char field_letter(int field) {
  if (field == FRAMECAST_FIELD_INTERLACED_TB) return 't';
  if (field == FRAMECAST_FIELD_INTERLACED_BT) return 'b';
  return 'p';
}

}  // namespace

bool y4m_holds(std::string_view format) { return find_y4m_format(format) != nullptr; }

std::string y4m_header(const framecast::Frame& frame, const framecast_frame_info& first) {
  using std::to_string;
  const framecast_frame_info& info = frame.info();
  return "YUV4MPEG2 W" + to_string(info.width) + " H" + to_string(info.height) + " F" +
         to_string(first.fps_numerator) + ":" + to_string(first.fps_denominator) + " I" +
         field_letter(info.field) + " A" + ratio_text(info.pixel_aspect) + " C" +
         std::string(find_y4m_format(frame.format())->chroma) +
         " XCOLORRANGE=" + (info.range == FRAMECAST_RANGE_FULL ? "FULL" : "LIMITED") +
         " XMATRIX=" + matrix_name(info.matrix);
}

bool Y4mClock::keeps_rate(const framecast_frame_info& frame) const {
  // A file that states no rate has none to keep.
  if (first_.fps_denominator == 0 || frame.fps_denominator == 0) return true;
  return uint64_t{frame.fps_numerator} * first_.fps_denominator ==
         uint64_t{first_.fps_numerator} * frame.fps_denominator;
}

int64_t Y4mClock::copies_of(const framecast_frame_info& frame) {
  if (keeps_rate(frame)) return 1;
  const double file_fps = static_cast<double>(first_.fps_numerator) / first_.fps_denominator;
  owed_ += file_fps * frame.fps_denominator / frame.fps_numerator;
  const int64_t copies = std::llround(owed_);
  owed_ -= static_cast<double>(copies);
  return std::max<int64_t>(copies, 0);
}

void append_y4m_frame(const framecast::Frame& frame, std::string& bytes) {
  const Y4mFormat& format = *find_y4m_format(frame.format());
  bytes += "FRAME\n";
  for (size_t index = 0; index < format.components.size(); ++index) {
    const auto [plane, offset, step] = format.components[index];
    const size_t samples = index > 0 && format.chroma != "444" ? (frame.width() + 1) / 2 : frame.width();
    const size_t width = samples * format.sample_bytes;
    const size_t rows = frame.info().planes[plane].rows, start = bytes.size();
    bytes.resize(start + width * rows);
    for (size_t y = 0; y < rows; ++y) {
      const uint8_t* from = frame.data(plane) + y * frame.stride(plane) + offset;
      char* to = &bytes[start + y * width];
      for (size_t x = 0; x < width; ++x) to[x] = static_cast<char>(from[x * step]);
    }
  }
}

}  // namespace fc::cli
