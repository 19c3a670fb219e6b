// Rows of a pattern in the formats whose samples are not each a byte of one colour.
#pragma once

#include <vector>

#include "daemon/frame/mode.hpp"

namespace fc {

// Each of a pure colour's components is 0 or 1.
struct PureColour {
  uint8_t red, green, blue;
};

inline bool is_drawn_by_rows(PixelFormat format) {
  return is_bayer(format) || info_of(format).packing != Packing::kPlain;
}

// Fills `bytes`, which has a row's length, with row `y` of `mode`, whose pixels have `colours`.
void encode_pattern_row(const SourceMode& mode, const std::vector<PureColour>& colours, int y,
                        std::vector<uint8_t>& bytes);

}  // namespace fc
