// The one format table. Parsing, negotiation, layouts and tests all iterate it.
// C++14: CUDA code includes this.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fc {

constexpr int kMaxPlanes = 3;

// In the order of kFormats.
enum class PixelFormat : uint8_t { kUyvy, kRgba };

enum class ColourModel : uint8_t { kYuv, kRgb };

// Sample n of a row is at byte `offset + n * step` of that row of `plane`.
struct Component {
  uint8_t plane, offset, step;
};

struct FormatInfo {
  PixelFormat format;
  const char* name;  // bytes in memory order
  bool input, output;
  uint32_t fourcc;  // V4L2's code; 0 unless it is an input
  ColourModel model;
  uint8_t chroma_shift_x, chroma_shift_y;  // log2 of the subsampling of components 1 and 2
  uint8_t plane_count;
  Component components[3];  // Y, Cb, Cr or R, G, B
};

constexpr uint32_t fourcc(const char (&code)[5]) {
  return uint32_t(code[0]) | uint32_t(code[1]) << 8 | uint32_t(code[2]) << 16 | uint32_t(code[3]) << 24;
}

// clang-format off
constexpr FormatInfo kFormats[] = {
    {PixelFormat::kUyvy, "uyvy", true,  false, fourcc("UYVY"), ColourModel::kYuv, 1, 0, 1, {{0, 1, 2}, {0, 0, 4}, {0, 2, 4}}},
    {PixelFormat::kRgba, "rgba", false, true,  0,              ColourModel::kRgb, 0, 0, 1, {{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}},
};
// clang-format on

constexpr const FormatInfo& info_of(PixelFormat format) { return kFormats[static_cast<size_t>(format)]; }
constexpr const char* name_of(PixelFormat format) { return info_of(format).name; }

}  // namespace fc
