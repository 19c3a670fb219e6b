// One conversion, described for any back end. C++14: CUDA code includes this.
#pragma once

#include "core/colour.hpp"
#include "core/geometry.hpp"

namespace fc {

enum class Deinterlace : uint8_t {
  kNone,      // the input is progressive
  kWeave,     // both fields as they lie
  kBob,       // the shown field, with the rows between interpolated
  kAdaptive,  // weave where nothing has changed since `previous`, and bob elsewhere
};

// An interlaced input has its fields in alternate rows of every plane, the top field in row 0. So with 4:2:0
// chroma, a row takes its chroma from a row of its own field.
struct Fields {
  Deinterlace mode = Deinterlace::kNone;
  int shown = 0;          // 0: the top field; 1: the bottom one
  ConstImage previous{};  // for kAdaptive: the frame before, in the input's format and size. Null: bob
};

// The order is deinterlace, crop, orient, scale, pad, normalise. docs/reference/conversion.md defines each.
// Pointers and strides may have any alignment, except that floats lie on multiples of their size.
struct Job {
  ConstImage input;
  Colour colour;  // of the input. For RGB and gray only the range counts
  Image output;
  Geometry geometry = whole_picture(input.size);
  Fields fields{};
  uint8_t pad[3] = {};  // full-range red, green and blue
  // A float output is (value / 255 - mean) / std, for padding too.
  float mean[3] = {};
  float std[3] = {1, 1, 1};
};

// Whether each output pixel comes from the input pixel at its own place, and from no other.
inline bool is_plain(const Job& job) {
  const Geometry whole = whole_picture(job.input.size);
  return job.output.size == job.input.size && job.geometry.source == whole.source &&
         job.geometry.target == whole.target && job.geometry.orientation == whole.orientation &&
         job.fields.mode == Deinterlace::kNone;
}

// How an nv12 output is coded.
constexpr Colour nv12_colour(PixelFormat input, Colour colour) {
  return info_of(input).model == ColourModel::kRgb ? Colour{Matrix::kBt709, Range::kLimited} : colour;
}

}  // namespace fc
