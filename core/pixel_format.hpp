// The one format table. Parsing, negotiation, layouts, kernels and tests all iterate it.
// C++14: CUDA code includes this.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fc {

constexpr int kMaxPlanes = 3;

// In the order of kFormats.
// clang-format off
enum class PixelFormat : uint8_t {
  kUyvy, kYuyv, kYvyu, kVyuy, kNv16, kI422, kI444, kNv12, kNv21, kI420, kYv12, kRgb, kBgr, kMjpeg, kGray,
  kRgba, kBgra, kRgbPlanarF32, kRgbPlanarF16, kBgrPlanarF32, kBgrPlanarF16,
  kRgbx, kBgrx, kNv61, kNv24, kNv42, kRgb565,
  kBayerRggb12, kBayerBggr12, kBayerGrbg12, kBayerGbrg12,
  kBayerRggb10, kBayerBggr10, kBayerGrbg10, kBayerGbrg10,
  kBayerRggb14, kBayerBggr14, kBayerGrbg14, kBayerGbrg14,
  kBayerRggb16, kBayerBggr16, kBayerGrbg16, kBayerGbrg16,
  kBayerRggb12p, kBayerBggr12p, kBayerGrbg12p, kBayerGbrg12p,
  kBayerRggb10p, kBayerBggr10p, kBayerGrbg10p, kBayerGbrg10p,
  kBayerRggb8, kBayerBggr8, kBayerGrbg8, kBayerGbrg8,
  kDepth16, kGray16, kGray16Be, kGray14, kGray12, kGray12p, kGray10, kGray10p,
};
// clang-format on

enum class ColourModel : uint8_t {
  kYuv,
  kRgb,
  kGray,        // only the first component exists
  kFloatRgb,    // normalised by an output's mean and std
  kCompressed,  // no kernel reads it, and it has no layout
  kBayer,       // one colour a pixel, which has to be developed
  kDeepGray,    // one component of more than 8 bits, in the sensor's own numbers
  kDepth,       // the same, where 0 means that nothing was measured
};

// How the samples of a row are stored.
enum class Packing : uint8_t {
  kPlain,           // each is a byte or a float
  kWords,           // each is in a little-endian word of 16 bits
  kBigEndianWords,  // each is in a big-endian one
  kMipi10,          // four bytes have the top 8 bits of four samples, and a fifth the rest, lowest first
  kMipi12,          // the same for two samples in three bytes
  kRgb565,          // a pixel is a little-endian word, with red on top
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

// A pixel of a Bayer picture's top left 2x2 cell.
struct Site {
  uint8_t x, y;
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
  Packing packing = Packing::kPlain;
  Site red = {0, 0};  // for Bayer. Blue is diagonally opposite
};

constexpr uint32_t fourcc(const char (&code)[5]) {
  return uint32_t(code[0]) | uint32_t(code[1]) << 8 | uint32_t(code[2]) << 16 | uint32_t(code[3]) << 24;
}

// V4L2 marks the big-endian form of a format with this.
constexpr uint32_t kFourccBigEndian = 1U << 31;

// An input of one sample a pixel.
constexpr FormatInfo sensor_format(PixelFormat format, const char* name, uint32_t code, uint8_t bits,
                                   Packing packing, ColourModel model) {
  const bool has_words = packing == Packing::kWords || packing == Packing::kBigEndianWords;
  const SampleFormat sample{SampleType::kUint, bits, has_words ? uint8_t{16} : bits};
  const Component only{0, 0, has_words ? uint8_t{2} : uint8_t{1}};
  const bool is_output = format == PixelFormat::kGray16;
  return {format, name, true, is_output, code, 0, model, sample, 0, 0, 1, {only, only, only}, packing};
}

constexpr FormatInfo bayer_format(PixelFormat format, const char* name, uint32_t code, uint8_t bits,
                                  Packing packing, Site red) {
  FormatInfo info = sensor_format(format, name, code, bits, packing, ColourModel::kBayer);
  info.red = red;
  return info;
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
    {PixelFormat::kI420,  "i420",  true,  true,  fourcc("YU12"), fourcc("YM12"), ColourModel::kYuv,  kUint8, 1, 1, 3, {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}},
    {PixelFormat::kYv12,  "yv12",  true,  false, fourcc("YV12"), fourcc("YM21"), ColourModel::kYuv,  kUint8, 1, 1, 3, {{0, 0, 1}, {2, 0, 1}, {1, 0, 1}}},
    {PixelFormat::kRgb,   "rgb",   true,  true,  fourcc("RGB3"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 0, 3}, {0, 1, 3}, {0, 2, 3}}},
    {PixelFormat::kBgr,   "bgr",   true,  true,  fourcc("BGR3"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 2, 3}, {0, 1, 3}, {0, 0, 3}}},
    {PixelFormat::kMjpeg, "mjpeg", true,  false, fourcc("MJPG"), 0,              ColourModel::kCompressed, kNoSample, 0, 0, 1, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}},
    {PixelFormat::kGray,  "gray",  true,  true,  fourcc("GREY"), 0,              ColourModel::kGray, kUint8, 0, 0, 1, {{0, 0, 1}, {0, 0, 1}, {0, 0, 1}}},
    {PixelFormat::kRgba,  "rgba",  true,  true,  fourcc("AB24"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}},
    {PixelFormat::kBgra,  "bgra",  true,  true,  fourcc("AR24"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 2, 4}, {0, 1, 4}, {0, 0, 4}}},
    {PixelFormat::kRgbPlanarF32, "rgb_planar_f32", false, true, 0, 0,            ColourModel::kFloatRgb, kFloat32, 0, 0, 3, {{0, 0, 4}, {1, 0, 4}, {2, 0, 4}}},
    {PixelFormat::kRgbPlanarF16, "rgb_planar_f16", false, true, 0, 0,            ColourModel::kFloatRgb, kFloat16, 0, 0, 3, {{0, 0, 2}, {1, 0, 2}, {2, 0, 2}}},
    {PixelFormat::kBgrPlanarF32, "bgr_planar_f32", false, true, 0, 0,            ColourModel::kFloatRgb, kFloat32, 0, 0, 3, {{2, 0, 4}, {1, 0, 4}, {0, 0, 4}}},
    {PixelFormat::kBgrPlanarF16, "bgr_planar_f16", false, true, 0, 0,            ColourModel::kFloatRgb, kFloat16, 0, 0, 3, {{2, 0, 2}, {1, 0, 2}, {0, 0, 2}}},
    {PixelFormat::kRgbx,  "rgbx",  true,  false, fourcc("XB24"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 0, 4}, {0, 1, 4}, {0, 2, 4}}},
    {PixelFormat::kBgrx,  "bgrx",  true,  false, fourcc("XR24"), 0,              ColourModel::kRgb,  kUint8, 0, 0, 1, {{0, 2, 4}, {0, 1, 4}, {0, 0, 4}}},
    {PixelFormat::kNv61,  "nv61",  true,  false, fourcc("NV61"), fourcc("NM61"), ColourModel::kYuv,  kUint8, 1, 0, 2, {{0, 0, 1}, {1, 1, 2}, {1, 0, 2}}},
    {PixelFormat::kNv24,  "nv24",  true,  false, fourcc("NV24"), 0,              ColourModel::kYuv,  kUint8, 0, 0, 2, {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}},
    {PixelFormat::kNv42,  "nv42",  true,  false, fourcc("NV42"), 0,              ColourModel::kYuv,  kUint8, 0, 0, 2, {{0, 0, 1}, {1, 1, 2}, {1, 0, 2}}},
    {PixelFormat::kRgb565, "rgb565", true, false, fourcc("RGBP"), 0,             ColourModel::kRgb,  kNoSample, 0, 0, 1, {{0, 0, 2}, {0, 0, 2}, {0, 0, 2}}, Packing::kRgb565},
    bayer_format(PixelFormat::kBayerRggb12,  "bayer_rggb12",  fourcc("RG12"), 12, Packing::kWords,  {0, 0}),
    bayer_format(PixelFormat::kBayerBggr12,  "bayer_bggr12",  fourcc("BG12"), 12, Packing::kWords,  {1, 1}),
    bayer_format(PixelFormat::kBayerGrbg12,  "bayer_grbg12",  fourcc("BA12"), 12, Packing::kWords,  {1, 0}),
    bayer_format(PixelFormat::kBayerGbrg12,  "bayer_gbrg12",  fourcc("GB12"), 12, Packing::kWords,  {0, 1}),
    bayer_format(PixelFormat::kBayerRggb10,  "bayer_rggb10",  fourcc("RG10"), 10, Packing::kWords,  {0, 0}),
    bayer_format(PixelFormat::kBayerBggr10,  "bayer_bggr10",  fourcc("BG10"), 10, Packing::kWords,  {1, 1}),
    bayer_format(PixelFormat::kBayerGrbg10,  "bayer_grbg10",  fourcc("BA10"), 10, Packing::kWords,  {1, 0}),
    bayer_format(PixelFormat::kBayerGbrg10,  "bayer_gbrg10",  fourcc("GB10"), 10, Packing::kWords,  {0, 1}),
    bayer_format(PixelFormat::kBayerRggb14,  "bayer_rggb14",  fourcc("RG14"), 14, Packing::kWords,  {0, 0}),
    bayer_format(PixelFormat::kBayerBggr14,  "bayer_bggr14",  fourcc("BG14"), 14, Packing::kWords,  {1, 1}),
    bayer_format(PixelFormat::kBayerGrbg14,  "bayer_grbg14",  fourcc("GR14"), 14, Packing::kWords,  {1, 0}),
    bayer_format(PixelFormat::kBayerGbrg14,  "bayer_gbrg14",  fourcc("GB14"), 14, Packing::kWords,  {0, 1}),
    bayer_format(PixelFormat::kBayerRggb16,  "bayer_rggb16",  fourcc("RG16"), 16, Packing::kWords,  {0, 0}),
    bayer_format(PixelFormat::kBayerBggr16,  "bayer_bggr16",  fourcc("BYR2"), 16, Packing::kWords,  {1, 1}),
    bayer_format(PixelFormat::kBayerGrbg16,  "bayer_grbg16",  fourcc("GR16"), 16, Packing::kWords,  {1, 0}),
    bayer_format(PixelFormat::kBayerGbrg16,  "bayer_gbrg16",  fourcc("GB16"), 16, Packing::kWords,  {0, 1}),
    bayer_format(PixelFormat::kBayerRggb12p, "bayer_rggb12p", fourcc("pRCC"), 12, Packing::kMipi12, {0, 0}),
    bayer_format(PixelFormat::kBayerBggr12p, "bayer_bggr12p", fourcc("pBCC"), 12, Packing::kMipi12, {1, 1}),
    bayer_format(PixelFormat::kBayerGrbg12p, "bayer_grbg12p", fourcc("pgCC"), 12, Packing::kMipi12, {1, 0}),
    bayer_format(PixelFormat::kBayerGbrg12p, "bayer_gbrg12p", fourcc("pGCC"), 12, Packing::kMipi12, {0, 1}),
    bayer_format(PixelFormat::kBayerRggb10p, "bayer_rggb10p", fourcc("pRAA"), 10, Packing::kMipi10, {0, 0}),
    bayer_format(PixelFormat::kBayerBggr10p, "bayer_bggr10p", fourcc("pBAA"), 10, Packing::kMipi10, {1, 1}),
    bayer_format(PixelFormat::kBayerGrbg10p, "bayer_grbg10p", fourcc("pgAA"), 10, Packing::kMipi10, {1, 0}),
    bayer_format(PixelFormat::kBayerGbrg10p, "bayer_gbrg10p", fourcc("pGAA"), 10, Packing::kMipi10, {0, 1}),
    bayer_format(PixelFormat::kBayerRggb8,   "bayer_rggb8",   fourcc("RGGB"),  8, Packing::kPlain,  {0, 0}),
    bayer_format(PixelFormat::kBayerBggr8,   "bayer_bggr8",   fourcc("BA81"),  8, Packing::kPlain,  {1, 1}),
    bayer_format(PixelFormat::kBayerGrbg8,   "bayer_grbg8",   fourcc("GRBG"),  8, Packing::kPlain,  {1, 0}),
    bayer_format(PixelFormat::kBayerGbrg8,   "bayer_gbrg8",   fourcc("GBRG"),  8, Packing::kPlain,  {0, 1}),
    sensor_format(PixelFormat::kDepth16,  "depth16",  fourcc("Z16 "), 16, Packing::kWords,  ColourModel::kDepth),
    sensor_format(PixelFormat::kGray16,   "gray16",   fourcc("Y16 "), 16, Packing::kWords,  ColourModel::kDeepGray),
    sensor_format(PixelFormat::kGray16Be, "gray16be", fourcc("Y16 ") | kFourccBigEndian, 16, Packing::kBigEndianWords, ColourModel::kDeepGray),
    sensor_format(PixelFormat::kGray14,   "gray14",   fourcc("Y14 "), 14, Packing::kWords,  ColourModel::kDeepGray),
    sensor_format(PixelFormat::kGray12,   "gray12",   fourcc("Y12 "), 12, Packing::kWords,  ColourModel::kDeepGray),
    sensor_format(PixelFormat::kGray12p,  "gray12p",  fourcc("Y12P"), 12, Packing::kMipi12, ColourModel::kDeepGray),
    sensor_format(PixelFormat::kGray10,   "gray10",   fourcc("Y10 "), 10, Packing::kWords,  ColourModel::kDeepGray),
    sensor_format(PixelFormat::kGray10p,  "gray10p",  fourcc("Y10P"), 10, Packing::kMipi10, ColourModel::kDeepGray),
};
// clang-format on

constexpr const FormatInfo& info_of(PixelFormat format) { return kFormats[static_cast<size_t>(format)]; }
constexpr const char* name_of(PixelFormat format) { return info_of(format).name; }

constexpr bool is_bayer(PixelFormat format) { return info_of(format).model == ColourModel::kBayer; }
// Deep gray or depth.
constexpr bool is_deep(PixelFormat format) {
  return info_of(format).model == ColourModel::kDeepGray || info_of(format).model == ColourModel::kDepth;
}
// Whether its samples are a sensor's own numbers, which have no colour tags.
constexpr bool is_sensor_data(PixelFormat format) { return is_bayer(format) || is_deep(format); }

constexpr int largest_sample(PixelFormat format) { return (1 << info_of(format).sample.bits) - 1; }
// The bits of a sample's word that the sample does not need.
constexpr int spare_bits(PixelFormat format) {
  return info_of(format).sample.storage_bits - info_of(format).sample.bits;
}

// The inputs of the first release. They go before all others, so that no camera changes its format with an
// upgrade.
constexpr bool is_preferred_input(PixelFormat format) { return format <= PixelFormat::kGray; }

// The format that differs from `format` only in that red and blue, or Cb and Cr, have changed places. It is
// `format` itself if the table has none.
PixelFormat with_red_and_blue_swapped(PixelFormat format);

}  // namespace fc
