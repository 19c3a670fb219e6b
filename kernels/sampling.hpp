// Which input samples make an output pixel: deinterlacing and scaling (docs/reference/conversion.md).
// C++14: CUDA code includes this.
#pragma once

#include "core/rendering.hpp"
#include "kernels/colour_maths.hpp"

namespace fc {

// The row of a plane that serves row `y` of a picture of `height` rows. `shift_y` is the plane's, 0 or 1.
FC_HOST_DEVICE int plane_row(int y, int shift_y, bool interlaced, int height) {
  if (shift_y == 0 || !interlaced) return y >> shift_y;
  const int row = (y >> 2) * 2 + (y & 1);
  if (row * 2 < height) return row;
  // Unless the height is a multiple of 4, the bottom field can be a row of chroma short.
  return row < 2 ? 0 : row - 2;
}

struct RowPair {
  int upper, lower;
};

// The rows of an nv12 output whose chroma is averaged in its chroma row `row`. Between `top` and `bottom`,
// which are even, the output is interlaced, and so both are of one field. At an edge they may be the same.
FC_HOST_DEVICE RowPair rows_sharing_chroma(int row, int top, int bottom) {
  if (2 * row < top || 2 * row >= bottom) return {2 * row, 2 * row + 1};
  const int upper = 2 * row - (row & 1);
  const int lower = upper + 2;
  return {upper < top ? lower : upper, lower < bottom ? lower : upper};
}

// The shown field's rows around row `y` of the other field. They may lie outside the crop. Needs 2 rows.
FC_HOST_DEVICE int row_above(int y) { return y > 0 ? y - 1 : 1; }
FC_HOST_DEVICE int row_below(int y, int height) { return y + 1 < height ? y + 1 : y - 1; }

// Deinterlacing treats each byte of a row alike and alone, whichever component it is.
FC_HOST_DEVICE uint8_t bob(uint8_t above, uint8_t below) {
  return static_cast<uint8_t>((above + below + 1) >> 1);
}

// The largest change between two frames that counts as noise.
constexpr uint8_t kStillThreshold = 10;

// A sample of the field that is not shown, and the shown field's on each side.
struct Column {
  uint8_t above, woven, below;
};

FC_HOST_DEVICE uint8_t larger_byte(uint8_t a, uint8_t b) { return a > b ? a : b; }
FC_HOST_DEVICE uint8_t byte_distance(uint8_t a, uint8_t b) {
  return static_cast<uint8_t>(larger_byte(a, b) - (a < b ? a : b));
}

FC_HOST_DEVICE uint8_t adapt(Column now, Column before) {
  const uint8_t motion = larger_byte(
      byte_distance(now.woven, before.woven),
      larger_byte(byte_distance(now.above, before.above), byte_distance(now.below, before.below)));
  const uint8_t moving = bob(now.above, now.below);
  return motion > kStillThreshold ? moving : now.woven;
}

// The same for samples of any depth, for which `threshold` takes the place of kStillThreshold.
struct DeepColumn {
  int above, woven, below;
};

FC_HOST_DEVICE int bob_deep(const DeepColumn& column) { return (column.above + column.below + 1) >> 1; }

FC_HOST_DEVICE int adapt_deep(const DeepColumn& now, const DeepColumn& before, int threshold) {
  const auto differ = [threshold](int a, int b) { return a - b > threshold || b - a > threshold; };
  const bool moves =
      differ(now.above, before.above) || differ(now.woven, before.woven) || differ(now.below, before.below);
  return moves ? bob_deep(now) : now.woven;
}

// The two samples of chroma between which a pixel lies, along an axis that has one sample for two pixels.
struct Between {
  int own, other;
  float share;  // the other's
};

FC_HOST_DEVICE float share_of_other(bool is_odd, bool is_centred) {
  if (is_centred) return 0.25F;
  return is_odd ? 0.5F : 0;
}

FC_HOST_DEVICE Between chroma_between(int position, int pixels, bool is_centred) {
  const bool is_odd = (position & 1) != 0;
  const int own = position >> 1;
  const int other = is_odd ? own + 1 : own - 1;
  const bool has_other = other >= 0 && 2 * other < pixels;
  return {own, has_other ? other : own, share_of_other(is_odd, is_centred)};
}

// One axis of the input, and what it becomes: columns of the output, or rows if the job transposes.
struct Axis {
  int start, length;  // of the source rectangle
  int scaled;         // the length in the target
  bool mirror;
  bool is_bilinear;  // even where it shrinks
};

// The input position behind position `i` of the target, when the axis is not scaled.
FC_HOST_DEVICE int source_of(const Axis& axis, int i) {
  return axis.start + (axis.mirror ? axis.length - 1 - i : i);
}

// A tie is a position of the target whose centre lies exactly between two input pixels. OpenCV and Pillow
// find centres by adding up doubles, so their rounding decides which of the two they pick. It changes sides
// only a few times along an axis.
struct Ties {
  static constexpr int kMostSwitches = 23;
  uint16_t count;
  // From the first of these positions on, a tie goes to the earlier pixel; from the second, to the later.
  uint16_t switches[kMostSwitches];
};

// The input position that `nearest` picks for position `i` of the target.
FC_HOST_DEVICE int nearest_of(const Axis& axis, const Ties& ties, int i) {
  const int centre = (2 * i + 1) * axis.length;
  int pixel = centre / (2 * axis.scaled);
  if (pixel * 2 * axis.scaled == centre) {
    int passed = 0;
    for (int n = 0; n < ties.count; ++n) passed += ties.switches[n] <= i ? 1 : 0;
    pixel -= passed & 1;
  }
  return source_of(axis, pixel);
}

// head * s[first] + body * (s[first + 1] + ... + s[last - 1]) + tail * s[last]. The weights sum to 1.
// If `first` is `last`, `head` is 1 and `tail` is 0.
struct Taps {
  int first, last;  // positions in the input
  float head, body, tail;
};

// What position `i` of the target averages. Positions are exact: no product of two sides overflows.
FC_HOST_DEVICE Taps taps_of(const Axis& axis, int i) {
  const int from = axis.length;
  const int to = axis.scaled;
  const int at = axis.mirror ? to - 1 - i : i;
  if (from > to && !axis.is_bilinear) {
    // In units of 1 / to of an input pixel. More than one pixel wide, so it touches at least two.
    const int begin = at * from;
    const int end = begin + from;
    const int first = begin / to;
    const int last = (end - 1) / to;
    const float unit = 1.0F / static_cast<float>(from);
    return {axis.start + first, axis.start + last, static_cast<float>((first + 1) * to - begin) * unit,
            static_cast<float>(to) * unit, static_cast<float>(end - last * to) * unit};
  }
  // In units of 1 / (2 to) of an input pixel, from the centre of the first.
  const int centre = (2 * at + 1) * from - to;
  const int first = centre < 0 ? 0 : centre / (2 * to);
  const int past = centre - first * 2 * to;
  if (past <= 0 || first == from - 1) return {axis.start + first, axis.start + first, 1, 0, 0};
  const float tail = static_cast<float>(past) / static_cast<float>(2 * to);
  return {axis.start + first, axis.start + first + 1, 1 - tail, 0, tail};
}

// The same sum over a component that has one sample for two positions, in units of those samples.
FC_HOST_DEVICE Taps halved(const Taps& taps) {
  const int first = taps.first >> 1;
  const int last = taps.last >> 1;
  if (first == last) return {first, last, 1, 0, 0};
  const float head = (taps.first & 1) == 0 ? taps.head + taps.body : taps.head;
  const float tail = (taps.last & 1) == 1 ? taps.tail + taps.body : taps.tail;
  return {first, last, head, 2 * taps.body, tail};
}

FC_HOST_DEVICE float weight_at(const Taps& taps, int position) {
  if (position == taps.first) return taps.head;
  return position == taps.last ? taps.tail : taps.body;
}

}  // namespace fc
