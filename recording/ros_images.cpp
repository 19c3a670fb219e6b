#include "recording/ros_images.hpp"

#include <cctype>
#include <map>

#include "core/text.hpp"

namespace fc::recording {
namespace {

struct Encoding {
  std::string_view name;
  PixelFormat format;
};

// A format is written under its first name here, which every ROS knows where there is such a name.
constexpr Encoding kEncodings[] = {
    {"rgb8", PixelFormat::kRgb},      {"bgr8", PixelFormat::kBgr},    {"rgba8", PixelFormat::kRgba},
    {"bgra8", PixelFormat::kBgra},    {"mono8", PixelFormat::kGray},  {"mono16", PixelFormat::kGray16},
    {"16UC1", PixelFormat::kDepth16}, {"yuv422", PixelFormat::kUyvy}, {"yuv422_yuy2", PixelFormat::kYuyv},
    {"nv12", PixelFormat::kNv12},     {"nv21", PixelFormat::kNv21},   {"nv24", PixelFormat::kNv24},
    {"uyvy", PixelFormat::kUyvy},     {"yuyv", PixelFormat::kYuyv},   {"8UC1", PixelFormat::kGray},
    {"8UC3", PixelFormat::kBgr},      {"8UC4", PixelFormat::kBgrx},
};

// ROS names Bayer as framecast does, but has only these two depths.
bool has_same_name_in_ros(const FormatInfo& info) {
  return info.model == ColourModel::kBayer && (info.sample.bits == 8 || info.sample.bits == 16);
}

// Samples of 10 to 14 bits go under the name for 16, as their words are.
bool is_stored_as(const FormatInfo& info, const FormatInfo& other) {
  const bool both_have_words = info.sample.storage_bits == 16 && other.sample.storage_bits == 16;
  const bool is_alike = info.model == other.model && info.red.x == other.red.x && info.red.y == other.red.y;
  return info.format == other.format || (is_sensor_data(info.format) && both_have_words && is_alike);
}

// Empty if there is none.
std::string_view encoding_of(const FormatInfo& info) {
  for (const Encoding& encoding : kEncodings) {
    if (is_stored_as(info, info_of(encoding.format))) return encoding.name;
  }
  for (const FormatInfo& other : kFormats) {
    if (has_same_name_in_ros(other) && is_stored_as(info, other)) return other.name;
  }
  return {};
}

}  // namespace

bool has_ros_encoding(PixelFormat format) { return !encoding_of(info_of(format)).empty(); }

RosImage as_ros_image(const RosHeader& header, PixelFormat format, Size size, std::string_view pixels) {
  const auto width = static_cast<uint32_t>(size.width), height = static_cast<uint32_t>(size.height);
  if (format == PixelFormat::kMjpeg) return {header, width, height, 0, "jpeg", false, pixels};
  const auto step = static_cast<uint32_t>(row_bytes(format, 0, size.width));
  const std::string_view encoding = encoding_of(info_of(format));
  if (!encoding.empty())
    return {header, width, height, step, encoding, format == PixelFormat::kGray16Be, pixels};
  const auto bytes = static_cast<uint32_t>(pixels.size());
  const uint32_t row = bytes % step == 0 ? step : bytes;
  return {header, row, bytes / row, row, "8UC1", false, pixels};
}

std::optional<PixelFormat> format_of(const RosImage& image) {
  std::optional<PixelFormat> format;
  for (const Encoding& encoding : kEncodings) {
    if (encoding.name == image.encoding) format = encoding.format;
  }
  for (const FormatInfo& info : kFormats) {
    if (has_same_name_in_ros(info) && info.name == image.encoding) format = info.format;
  }
  const bool is_swapped = format && image.is_big_endian && info_of(*format).packing == Packing::kWords;
  if (!is_swapped) return format;
  return is_deep(*format) ? std::optional(PixelFormat::kGray16Be) : std::nullopt;
}

std::string namespace_of_stream(std::string_view stream) {
  std::string name = "/";
  for (const char letter : stream) {
    const auto byte = static_cast<unsigned char>(letter);
    if (name.back() == '/' && std::isdigit(byte)) name += "cam";
    name += std::isalnum(byte) || letter == '/' ? letter : '_';
  }
  return name;
}

std::string clash_among(const std::vector<std::string>& streams) {
  std::map<std::string, std::string> owners;
  for (const std::string& stream : streams) {
    const auto [owner, is_new] = owners.emplace(namespace_of_stream(stream), stream);
    if (is_new) continue;
    if (owner->second == stream) return quote(stream) + " is named twice";
    return quote(owner->second) + " and " + quote(stream) + " would share the topics under " + owner->first +
           "; rename one";
  }
  return {};
}

}  // namespace fc::recording
