// Fields that arrive apart, woven into frames.
#pragma once

#include "daemon/capture/source.hpp"

namespace fc {

// Whether the two fields lie in alternate rows already, as those of a progressive frame do.
constexpr bool is_woven(FieldLayout layout) {
  return layout != FieldLayout::kSeqTb && layout != FieldLayout::kSeqBt && layout != FieldLayout::kAlternate;
}

// The layouts that name no order follow the standard: only 525-line video sends its bottom field first.
FieldOrder order_of(FieldLayout layout, bool has_525_lines);

// For video whose standard is not known.
constexpr bool looks_like_525_lines(Size frame) { return frame.height == 480 || frame.height == 486; }

// These only write to `frame`, which may be uncached.
void weave_fields(const ConstImage& top, const ConstImage& bottom, const Image& frame);
// Each plane of `fields` holds the rows of the earlier field, then those of the later.
void weave_sequential(const ConstImage& fields, FieldOrder order, const Image& frame);

}  // namespace fc
