#include "daemon/capture/file/y4m.hpp"

#include <charconv>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace fc {
namespace {

// The kinds of 4:2:0 differ only in where their chroma is sited.
constexpr std::pair<std::string_view, PixelFormat> kY4mFormats[] = {
    {"420jpeg", PixelFormat::kI420}, {"420mpeg2", PixelFormat::kI420}, {"420paldv", PixelFormat::kI420},
    {"420", PixelFormat::kI420},     {"422", PixelFormat::kI422},      {"444", PixelFormat::kI444},
    {"mono", PixelFormat::kGray},    {"mono10", PixelFormat::kGray10}, {"mono12", PixelFormat::kGray12},
    {"mono16", PixelFormat::kGray16}};

std::optional<uint32_t> y4m_number(std::string_view text) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// Each returns what is wrong with its tag, or null.
const char* read_y4m_side(std::string_view text, int& side) {
  const uint32_t value = y4m_number(text).value_or(0);
  static_assert(kMaxSide == 16384);
  if (value < 1 || value > kMaxSide) return "a side is 1 to 16384 pixels";
  side = static_cast<int>(value);
  return nullptr;
}

// 0:0 stands for unknown.
const char* read_y4m_ratio(std::string_view text, std::optional<Rate>& ratio) {
  const size_t colon = text.find(':');
  const std::optional<uint32_t> above = y4m_number(text.substr(0, colon));
  const std::optional<uint32_t> below = y4m_number(text.substr(colon + 1));
  if (colon == std::string_view::npos || !above || !below) return "that is not a ratio such as 25:1";
  if (*above != 0 && *below != 0) ratio = Rate{*above, *below};
  return nullptr;
}

const char* read_y4m_extension(std::string_view tag, ColourTags& colour) {
  if (tag == "XCOLORRANGE=FULL") colour.range = Range::kFull;
  if (tag == "XCOLORRANGE=LIMITED") colour.range = Range::kLimited;
  constexpr std::string_view kMatrixKey = "XMATRIX=";
  if (tag.substr(0, kMatrixKey.size()) != kMatrixKey) return nullptr;
  for (const Matrix matrix : kMatrices) {
    if (tag.substr(kMatrixKey.size()) == name_of(matrix)) colour.matrix = matrix;
  }
  return colour.matrix ? nullptr : "the matrices are bt601, bt709 and bt2020";
}

const char* read_y4m_tag(std::string_view tag, Y4mHeader& header) {
  const std::string_view value = tag.substr(1);
  switch (tag[0]) {
    case 'W':
      return read_y4m_side(value, header.size.width);
    case 'H':
      return read_y4m_side(value, header.size.height);
    case 'F':
      return read_y4m_ratio(value, header.fps);
    case 'A': {
      std::optional<Rate> aspect;
      const char* wrong = read_y4m_ratio(value, aspect);
      header.pixel_aspect = aspect.value_or(Rate{1, 1}).fps();
      return wrong;
    }
    case 'I':
      if (value == "t") header.fields = FieldLayout::kInterlacedTb;
      if (value == "b") header.fields = FieldLayout::kInterlacedBt;
      if (value == "m") header.fields.reset();
      return value.size() == 1 && value.find_first_of("ptbm?") == 0 ? nullptr : "that is no field order";
    case 'C':
      for (const auto& [name, format] : kY4mFormats) {
        if (name != value) continue;
        header.format = format;
        return nullptr;
      }
      return "framecast reads 8-bit 420, 422, 444 and mono, and mono10, mono12 and mono16; convert it with "
             "ffmpeg -pix_fmt yuv420p";
    default:
      return read_y4m_extension(tag, header.colour);
  }
}

}  // namespace

Y4mHeader parse_y4m_header(std::string_view file, const std::string& name) {
  constexpr std::string_view kMagic = "YUV4MPEG2 ";
  const size_t end = file.substr(0, kLongestY4mLine).find('\n');
  if (file.substr(0, kMagic.size()) != kMagic || end == std::string_view::npos) {
    throw SourceDown("bad_file",
                     name + " does not start with a YUV4MPEG2 line; if it holds raw frames, rename it");
  }
  Y4mHeader header;
  header.bytes = end + 1;
  for (size_t at = kMagic.size(); at < end;) {
    const std::string_view tag = file.substr(at, file.find_first_of(" \n", at) - at);
    if (const char* wrong = tag.empty() ? nullptr : read_y4m_tag(tag, header)) {
      throw SourceDown("bad_file", name + " has " + quote(tag) + " in its header; " + wrong);
    }
    at += tag.size() + 1;
  }
  if (header.size.width == 0 || header.size.height == 0) {
    throw SourceDown("bad_file", name + " has no W or no H in its header");
  }
  return header;
}

}  // namespace fc
