// What a sparse grid of a sensor's samples says about the scene.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/image.hpp"
#include "core/rendering.hpp"
#include "kernels/packing.hpp"

namespace fc {

// It allocates nothing once it is made.
class SampleGrid {
 public:
  // The stored bits of 2x2 pixels, by rows.
  using Cell = std::array<uint16_t, 4>;
  static constexpr Size kMostCells{64, 48};

  explicit SampleGrid(PixelFormat format);

  void take(const ConstImage& picture);

  PixelFormat format() const { return format_; }
  const std::vector<Cell>& cells() const { return cells_; }

  // From the 1st to the 99th percentile. Empty if every depth is 0.
  std::optional<Window> usual_range(int shift);

 private:
  const PixelFormat format_;
  std::vector<Cell> cells_;
  std::vector<uint16_t> scratch_;
};

// Of a Bayer picture.
struct SceneLight {
  double brightness;  // the mean sample, from 0 at the black level to 1 at the white one
  // They make the mean of the unclipped cells gray. Empty if those are too few or too dark to tell.
  std::optional<Gains> gains;
};

SceneLight measure_light(const SampleGrid& grid, int shift, const Development& development);

}  // namespace fc
