#include "daemon/capture/pattern_rows.hpp"

#include <algorithm>
#include <cmath>

namespace fc {
namespace {

uint32_t bits_for(const SourceMode& mode, PureColour colour, int x, int y) {
  const PixelFormat format = mode.layout.format;
  if (format == PixelFormat::kRgb565)
    return colour.red * 0xF800 | colour.green * 0x07E0 | colour.blue * 0x001F;
  double level = colour.green;
  if (is_bayer(format)) {
    const Site red = info_of(format).red;
    if (x % 2 == red.x && y % 2 == red.y) level = colour.red;
    if (x % 2 != red.x && y % 2 != red.y) level = colour.blue;
  } else {
    const auto [kr, kb] = luma_weights(mode.colour.colour.matrix);
    level = kr * colour.red + (1 - kr - kb) * colour.green + kb * colour.blue;
  }
  return static_cast<uint32_t>(std::lround(level * largest_sample(format))) << mode.sample_shift;
}

// Into a row that starts as zeros.
void put_bits(Packing packing, uint32_t bits, size_t x, uint8_t* row) {
  if (packing == Packing::kPlain) {
    row[x] = bits;
  } else if (packing == Packing::kMipi10) {
    row[x / 4 * 5 + x % 4] = bits >> 2;
    row[x / 4 * 5 + 4] |= (bits & 3) << 2 * (x % 4);
  } else if (packing == Packing::kMipi12) {
    row[x / 2 * 3 + x % 2] = bits >> 4;
    row[x / 2 * 3 + 2] |= (bits & 15) << 4 * (x % 2);
  } else {
    const size_t low = packing == Packing::kBigEndianWords ? 1 : 0;
    row[2 * x + low] = bits & 0xFF;
    row[2 * x + 1 - low] = bits >> 8;
  }
}

}  // namespace

void encode_pattern_row(const SourceMode& mode, const std::vector<PureColour>& colours, int y,
                        std::vector<uint8_t>& bytes) {
  std::fill(bytes.begin(), bytes.end(), 0);
  for (int x = 0; x < mode.layout.size.width; ++x)
    put_bits(info_of(mode.layout.format).packing, bits_for(mode, colours[x], x, y), x, bytes.data());
}

}  // namespace fc
