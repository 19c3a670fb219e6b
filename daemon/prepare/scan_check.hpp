// Walks the Huffman codes of a JPEG without computing a coefficient, which is all that a JPEG needs if it is
// only passed on.
#pragma once

#include <string_view>

#include "daemon/frame/jpeg_reader.hpp"

namespace fc {

// Whether the data holds every block, with each restart marker just where it belongs. False also for what is
// merely untidy, which libjpeg must then judge. `info` has one Huffman scan, which has been started and not
// read.
bool scan_is_flawless(const jpeg_decompress_struct& info);

// The same for a whole JPEG, of any kind.
bool is_flawless_jpeg(std::string_view jpeg);

}  // namespace fc
