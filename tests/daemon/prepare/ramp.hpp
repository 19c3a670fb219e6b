// A smooth picture as a webcam's JPEG.
#pragma once

#include <string>

#include "core/image.hpp"

namespace fc::test {

constexpr Size kJpegSize{70, 50};  // no whole number of blocks

// The factors are luma's. Unless it has tables of its own, the Huffman tables are left out, as webcams do.
// With `restarts` there is a restart marker after each row of blocks.
std::string encode_ramp(int across, int down, bool own_tables = false, Size size = kJpegSize,
                        bool restarts = false);

// The largest difference of a sample from the ramp's.
int ramp_error(const ConstImage& i422);

}  // namespace fc::test
