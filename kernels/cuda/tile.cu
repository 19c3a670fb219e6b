// The grid of the tile kernel.
#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/sources.cuh"
#include "kernels/cuda/tile_kernel.cuh"

namespace fc {
namespace cuda {
namespace {

// A small grid that walks down the picture keeps both directions of the bus busy.
constexpr int kBusTiles = 256;

// Tiles shrink until there are this many, to fill a large GPU.
constexpr int kEnoughTiles = 768;

template <class Source, class Sampler>
void launch_tiles_with(Launch& launch) {
  const Plan& plan = launch.plan;
  const Sampler sampler(plan);
  Tiling t{plan.output_size, plan.target, kTileWidthBits, kTileHeightBits, plan.transpose};
  const auto columns = [&] { return shift_rounding_up(t.output.width, t.width_bits); };
  const auto rows = [&] { return shift_rounding_up(t.output.height, t.height_bits); };
  // Height goes first, because long rows make the best stores. nv12 needs two rows of each field.
  const int least_height_bits = plan.keeps_fields ? 2 : 1;
  while (columns() * rows() < kEnoughTiles &&
         t.width_bits + t.height_bits + sampler.lane_bits() > kTileThreadBits) {
    --(t.height_bits > least_height_bits ? t.height_bits : t.width_bits);
  }
  dim3 blocks(columns(), rows());
  if (launch.crossing.input && launch.crossing.output)
    blocks.y = std::min(rows(), std::max(kBusTiles / columns(), 1));
  launch.start(convert_tiles<Source, Sampler>, blocks, kTileThreads, t, Source(plan), sampler,
               TileWriter(launch.job.output, plan));
}

template <class Source>
void launch_tiles_from(Launch& launch) {
  if (launch.plan.scaled) return launch_tiles_with<Source, ScaleSampler>(launch);
  launch_tiles_with<Source, CopySampler>(launch);
}

}  // namespace

void launch_tiles(Launch& launch) {
  if (launch.plan.deinterlace >= Deinterlace::kBob) return launch_tiles_from<FieldSource>(launch);
  launch_tiles_from<WholeSource>(launch);
}

}  // namespace cuda
}  // namespace fc
