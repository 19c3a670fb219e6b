// What an output is to look like, and what that comes to for a given camera.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>

#include "core/geometry.hpp"
#include "core/time.hpp"

namespace fc {

enum class Flip { kNone, kHorizontal, kVertical };
enum class Fit { kStretch, kLetterbox, kCover };

// The keys of an output. The default is the camera's full picture as RGBA.
struct OutputSpec {
  std::optional<PixelFormat> format = PixelFormat::kRgba;  // empty: raw, as captured
  std::optional<Rect> crop;
  Flip flip = Flip::kNone;
  int rotate = 0;  // clockwise: 0, 90, 180 or 270
  std::optional<Size> size;
  Fit fit = Fit::kStretch;
  std::array<uint8_t, 3> pad{};  // red, green, blue
  std::optional<Rate> fps;
  std::array<float, 3> mean{}, std{1, 1, 1};
};

// Whether they give the same frames, and so can share one conversion.
bool operator==(const OutputSpec& a, const OutputSpec& b);

// Whether its frames are the captured ones, with no conversion.
inline bool is_raw(const OutputSpec& spec) { return !spec.format; }

inline const char* format_name(const OutputSpec& spec) {
  return is_raw(spec) ? "raw" : name_of(*spec.format);
}

// "what is wrong; the remedy"
struct ImpossibleOutput : std::runtime_error {
  ImpossibleOutput(const char* at_fault, const std::string& message)
      : std::runtime_error(message), key(at_fault) {}
  const char* key;
};

// Throws ImpossibleOutput for keys that no camera could satisfy together.
void check_spec(const OutputSpec& spec);

// What outputs need to know of a camera.
struct InputShape {
  ImageLayout layout;  // of the pictures that kernels read
  double pixel_aspect = 1;
  size_t jpeg_bytes = 0;  // the most that a captured frame takes, if those pictures are decoded from JPEG
};
bool operator==(const InputShape& a, const InputShape& b);

struct OutputShape {
  ImageLayout layout;  // with no padding. For raw JPEG, `bytes` is the most that a frame takes
  Geometry geometry;
  double pixel_aspect;
  std::array<double, 6> to_camera;  // as in framecast_frame_info
};
inline bool operator==(const OutputShape& a, const OutputShape& b) {
  const Geometry &x = a.geometry, &y = b.geometry;
  const bool same_geometry = x.source == y.source && x.orientation == y.orientation && x.target == y.target;
  return a.layout == b.layout && same_geometry && a.pixel_aspect == b.pixel_aspect;
}

// Throws ImpossibleOutput.
OutputShape shape_output(const OutputSpec& spec, const InputShape& input);

// Whether it is no larger than the input's plain RGBA, in bytes and along each side. The sides count because
// a thin and tall output reads a whole input row for each of its own.
inline bool is_modest(const OutputShape& shape, const InputShape& input) {
  const Size whole = input.layout.size;
  const Size turned = shape.geometry.orientation.transpose ? Size{whole.height, whole.width} : whole;
  const Rect& drawn = shape.geometry.target;
  const bool fits_sides = drawn.width <= turned.width && drawn.height <= turned.height;
  return fits_sides && shape.layout.bytes <= make_layout(PixelFormat::kRgba, whole).bytes;
}

}  // namespace fc
