// Which part of a picture goes where. C++14: CUDA code includes this.
#pragma once

#include "core/image.hpp"

namespace fc {

struct Rect {
  int x = 0, y = 0, width = 0, height = 0;
};
constexpr bool operator==(Rect a, Rect b) {
  return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}

// Any flip and rotation: first mirror the source's axes, then perhaps swap them.
struct Orientation {
  bool mirror_x = false, mirror_y = false, transpose = false;
};
constexpr bool operator==(Orientation a, Orientation b) {
  return a.mirror_x == b.mirror_x && a.mirror_y == b.mirror_y && a.transpose == b.transpose;
}

// `source` is oriented and then scaled to fill `target`. The rest of the output is padding.
struct Geometry {
  Rect source;  // in the input
  Orientation orientation;
  Rect target;  // in the output; for nv12 and i420, all four numbers are even
};
constexpr bool operator==(const Geometry& a, const Geometry& b) {
  return a.source == b.source && a.orientation == b.orientation && a.target == b.target;
}

// Whether the source's rows stay rows, one for one and in their order.
constexpr bool keeps_rows(const Geometry& geometry) {
  return geometry.source.height == geometry.target.height && !geometry.orientation.transpose &&
         !geometry.orientation.mirror_y;
}

constexpr Geometry whole_picture(Size size) {
  return {{0, 0, size.width, size.height}, {}, {0, 0, size.width, size.height}};
}

}  // namespace fc
