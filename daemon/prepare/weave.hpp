// Fields that arrive apart, woven into frames.
#pragma once

#include "daemon/frame/mode.hpp"

namespace fc {

// These only write to `frame`, which may be uncached.
void weave_fields(const ConstImage& top, const ConstImage& bottom, const Image& frame);
// Each plane of `fields` holds the rows of the earlier field, then those of the later.
void weave_sequential(const ConstImage& fields, FieldOrder order, const Image& frame);

}  // namespace fc
