// The one format table. Parsing, negotiation, layouts, kernels and tests all iterate it.
// C++14: CUDA code includes this.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fc {

constexpr int kMaxPlanes = 3;

// In the order of kFormats.
enum class PixelFormat : uint8_t {
  kUyvy,
  kYuyv,
  kYvyu,
  kVyuy,
  kNv16,
  kI422,
  kI444,
  kNv12,
  kNv21,
  kI420,
  kYv12,
  kRgb,
  kBgr,
  kMjpeg,
  kGray,
  kRgba,
  kBgra,
  kRgbPlanarF32,
  kRgbPlanarF16,
};

enum class ColourModel : uint8_t {
  kYuv,
  kRgb,
  kGray,        // only the first component exists
  kFloatRgb,    // normalised by an output's mean and std
  kCompressed,  // no kernel reads it, and it has no layout
};

// The numbers are those of FRAMECAST_SAMPLE_*.
enum class SampleType : uint8_t { kUnknown = 0, kUint = 1, kFloat = 2 };

// How one component of one pixel is stored.
struct SampleFormat {
  SampleType type;
  uint8_t bits;          // those that carry the value
  uint8_t storage_bits;  // those that it takes in memory
};
constexpr bool operator==(SampleFormat a, SampleFormat b) {
  return a.type == b.type && a.bits == b.bits && a.storage_bits == b.storage_bits;
}

constexpr SampleFormat kNoSample{SampleType::kUnknown, 0, 0};
constexpr SampleFormat kUint8{SampleType::kUint, 8, 8};
constexpr SampleFormat kFloat16{SampleType::kFloat, 16, 16};
constexpr SampleFormat kFloat32{SampleType::kFloat, 32, 32};

// Sample n of a row is at byte `offset + n * step` of that row of `plane`.
struct Component {
  uint8_t plane, offset, step;
};

struct FormatInfo {
  PixelFormat format;
  const char* name;  // bytes in memory order
  bool input, output;
  // V4L2's codes for an input: with its planes in one piece of memory, and with a piece each. 0 if there is
  // none.
  uint32_t fourcc, split_fourcc;
  ColourModel model;
  SampleFormat sample;
  uint8_t chroma_shift_x, chroma_shift_y;  // log2 of the subsampling of components 1 and 2
  uint8_t plane_count;
  Component components[3];  // Y, Cb, Cr or R, G, B
};

constexpr uint32_t fourcc(const char (&code)[5]) {
  return uint32_t(code[0]) | uint32_t(code[1]) << 8 | uint32_t(code[2]) << 16 | uint32_t(code[3]) << 24;
}

// Inputs are listed best first: that is the choice among those that a camera offers at one size and rate.
// clang-format off
constexpr FormatInfo kFormats[] = {
    {PixelFormat::kUyvy,  "uyvy",  true,  false, fourcc("UYVY"), 0,              ColourModel::kYuv,  kUint8, 1, 0, 1, {{0, 1, 2}, {0, 0, 4}, {0, 2, 4}}},
    {PixelFormat::kYuyv,  "yuyv",  true,  false, fourcc("YUYV"), 0,              ColourModel::kYuv,  kUint8, 1, 0, 1, {{0, 0, 2}, {0, 1, 4}, {0, 3, 4}}},
    {PixelFormat::kYvyu,  "yvyu",  true,  false, fourcc("YVYU"), 0,              ColourModel::kYuv,  kUint8, 1, 0, 1, {{0, 0, 2}, {0, 3, 4}, {0, 1, 4}}},
    {PixelFormat::kVyuy,  "vyuy",  true,  false, fourcc("VYUY"), 0,              ColourModel::kYuv,  kUint8, 1, 0, 1, {{0, 1, 2}, {0, 2, 4}, {0, 0, 4}}},
    {PixelFormat::kNv16,  "nv16",  true,  false, fourcc("NV16"), fourcc("NM16"), ColourModel::kYuv,  kUint8, 1, 0, 2, {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}},
    {PixelFormat::kI422,  "i422",  true,  false, fourcc("422P"), fourcc("YM16"), ColourModel::kYuv,  kUint8, 1, 0, 3, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
    {PixelFormat::kI444,  "i444",  true,  false, 0,              fourcc("YM24"), ColourModel::kYuv,  kUint8, 0, 0, 3, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
    {PixelFormat::kNv12,  "nv12",  true,  true,  fourcc("NV12"), fourcc("NM12"), ColourModel::kYuv,  kUint8, 1, 1, 2, {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}},
    {PixelFormat::kNv21,  "nv21",  true,  false, fourcc("NV21"), fourcc("NM21"), ColourModel::kYuv,  kUint8, 1, 1, 2, {{0, 0, 1}, {1, 1, 2}, {1, 0, 2}}},
    {PixelFormat::kI420,  "i420",  true,  false, fourcc("YU12"), fourcc("YM12"), ColourModel::kYuv,  kUint8, 1, 1, 3, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
    {PixelFormat::kYv12,  "yv12",  true,  false, fourcc("YV12"), fourcc("YM21"), ColourModel::kYuv,  kUint8, 1, 1, 3, {{0, 0, 1}, {2, 0, 1}, {1, 0, 1}}},
    {PixelFormat::kRgb,   "rgb",   true,  true,  fourcc("RGB3"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}},
    {PixelFormat::kBgr,   "bgr",   true,  true,  fourcc("BGR3"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}},
    {PixelFormat::kMjpeg, "mjpeg", true,  false, fourcc("MJPG"), 0,              ColourModel::kCompressed, kNoSample, 0, 0, 1, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}},
    {PixelFormat::kGray,  "gray",  true,  true,  fourcc("GREY"), 0,              ColourModel::kGray, kUint8, 0, 0, 1, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}},
    {PixelFormat::kRgba,  "rgba",  false, true,  0,              0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}},
    {PixelFormat::kBgra,  "bgra",  false, true,  0,              0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 2, 4}, {0, 1, 4}, {0, 0, 4}}},
    {PixelFormat::kRgbPlanarF32, "rgb_planar_f32", false, true, 0, 0,            ColourModel::kFloatRgb, kFloat32, 0, 0, 3, {{0, 0, 4}, {1, 0, 4}, {2, 0, 4}}},
    {PixelFormat::kRgbPlanarF16, "rgb_planar_f16", false, true, 0, 0,            ColourModel::kFloatRgb, kFloat16, 0, 0, 3, {{0, 0, 2}, {1, 0, 2}, {2, 0, 2}}},
};
// clang-format on

constexpr const FormatInfo& info_of(PixelFormat format) { return kFormats[static_cast<size_t>(format)]; }
constexpr const char* name_of(PixelFormat format) { return info_of(format).name; }

}  // namespace fc
