#include "daemon/tune/statistics.hpp"

#include <algorithm>

namespace fc {
namespace {

// Some sensors saturate a little below their white level.
constexpr double kClippedFrom = 0.97;
constexpr double kLeastUnclippedShare = 0.01, kLeastLevelToBalance = 0.001;
constexpr double kLargestAutomaticGain = 8;

// The first pixel of cell `index` of `count`, which are spread evenly over `pixels`.
int cell_start(int index, int count, int pixels) {
  return 2 * ((2 * index + 1) * (pixels / 2) / (2 * count));
}

float balancing_gain(double green, double colour) {
  return static_cast<float>(std::clamp(green / colour, 1 / kLargestAutomaticGain, kLargestAutomaticGain));
}

}  // namespace

SampleGrid::SampleGrid(PixelFormat format) : format_(format) {
  constexpr size_t kCells = size_t{1} * kMostCells.width * kMostCells.height;
  cells_.reserve(kCells);
  scratch_.reserve(kCells);
}

void SampleGrid::take(const ConstImage& picture) {
  const auto [width, height] = picture.size;
  const int columns = std::clamp(width / 2, 1, kMostCells.width),
            rows = std::clamp(height / 2, 1, kMostCells.height);
  const Packing packing = info_of(format_).packing;
  const auto bits_at = [&](int x, int y) {
    return static_cast<uint16_t>(stored_bits(packing, picture.plane[0] + y * picture.stride[0], x));
  };
  cells_.clear();
  for (int row = 0; row < rows; ++row) {
    const int top = cell_start(row, rows, height), bottom = std::min(top + 1, height - 1);
    for (int column = 0; column < columns; ++column) {
      const int left = cell_start(column, columns, width), right = std::min(left + 1, width - 1);
      cells_.push_back(
          {bits_at(left, top), bits_at(right, top), bits_at(left, bottom), bits_at(right, bottom)});
    }
  }
}

std::optional<Window> SampleGrid::usual_range(int shift) {
  const bool zero_is_missing = info_of(format_).model == ColourModel::kDepth;
  scratch_.clear();
  for (size_t n = 0; n < cells_.size(); ++n) {
    const auto sample = static_cast<uint16_t>(cells_[n][n % 4] >> shift & largest_sample(format_));
    if (sample != 0 || !zero_is_missing) scratch_.push_back(sample);
  }
  if (scratch_.empty()) return std::nullopt;
  const auto at_rank = [&](size_t rank) {
    const auto place = scratch_.begin() + static_cast<ptrdiff_t>(rank);
    std::nth_element(scratch_.begin(), place, scratch_.end());
    return static_cast<float>(*place);
  };
  const size_t outliers = scratch_.size() / 100;
  const float low = at_rank(outliers), high = at_rank(scratch_.size() - 1 - outliers);
  // A flat scene comes out mid-gray.
  return high > low ? Window{low, high} : Window{low - 0.5F, high + 0.5F};
}

SceneLight measure_light(const SampleGrid& grid, int shift, const Development& development) {
  const int black = development.black_level, span = development.white_level - black;
  const int largest = largest_sample(grid.format());
  const auto clipped_from = static_cast<int>(kClippedFrom * span);
  int64_t total = 0, unclipped = 0;
  std::array<int64_t, 4> sums{};
  for (const SampleGrid::Cell& cell : grid.cells()) {
    // Noise below black counts, or a dark colour would seem brighter than it is.
    std::array<int, 4> levels{};
    for (size_t site = 0; site < 4; ++site) {
      levels[site] = std::min((cell[site] >> shift & largest) - black, span);
      total += levels[site];
    }
    if (*std::max_element(levels.begin(), levels.end()) > clipped_from) continue;
    ++unclipped;
    for (size_t site = 0; site < 4; ++site) sums[site] += levels[site];
  }

  const auto cells = static_cast<double>(grid.cells().size());
  SceneLight light{std::max(static_cast<double>(total) / (4 * cells * span), 0.0), std::nullopt};
  if (static_cast<double>(unclipped) < kLeastUnclippedShare * cells) return light;
  const auto mean_at = [&](int site) {
    return static_cast<double>(sums[site]) / static_cast<double>(unclipped * span);
  };
  const int red_site = 2 * info_of(grid.format()).red.y + info_of(grid.format()).red.x;
  const double red = mean_at(red_site), blue = mean_at(red_site ^ 3);
  const double green = (mean_at(red_site ^ 1) + mean_at(red_site ^ 2)) / 2;
  if (std::min({red, green, blue}) >= kLeastLevelToBalance)
    light.gains = Gains{balancing_gain(green, red), balancing_gain(green, blue)};
  return light;
}

}  // namespace fc
