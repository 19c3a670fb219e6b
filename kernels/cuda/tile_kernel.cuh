// The kernel for any job: a source, a sampler and the tile writer.
#pragma once

#include "kernels/cuda/samplers.cuh"
#include "kernels/cuda/tile_writer.cuh"

namespace fc {
namespace cuda {

struct Tiling {
  Size output;
  Rect target;
  int width_bits, height_bits;
  int transpose;
};

// A block makes a column of tiles; mostly that is one tile.
template <class Source, class Sampler>
__global__ void __launch_bounds__(kTileThreads)
    convert_tiles(const Tiling t, const Source source, const Sampler sampler, const TileWriter writer) {
  __shared__ uint4 words[kStageBytes / sizeof(uint4)];
  auto* stage = reinterpret_cast<uint8_t*>(words);
  const int lane_bits = sampler.lane_bits();
  const bool leader = (threadIdx.x & ((1U << lane_bits) - 1)) == 0;
  // Neighbouring threads follow the source's rows.
  const int run_bits = t.transpose ? t.height_bits : t.width_bits;

  Rect tile;
  tile.x = blockIdx.x << t.width_bits;
  tile.y = blockIdx.y << t.height_bits;
  tile.width = min(1 << t.width_bits, t.output.width - tile.x);
#pragma unroll 1
  for (;;) {
    tile.height = min(1 << t.height_bits, t.output.height - tile.y);
#pragma unroll 1
    for (int n = threadIdx.x >> lane_bits; n < 1 << (t.width_bits + t.height_bits);
         n += kTileThreads >> lane_bits) {
      const int along = n & ((1 << run_bits) - 1), run = n >> run_bits;
      const int x = t.transpose ? run : along;
      const int y = t.transpose ? along : run;
      const unsigned u = tile.x + x - t.target.x, v = tile.y + y - t.target.y;
      if (u < t.target.width && v < t.target.height) {
        const unsigned column = t.transpose ? v : u;
        const unsigned row = t.transpose ? u : v;
        const auto samples = sampler.at(source, column, row);
        if (leader) writer.put(stage, x, y, samples);
      } else if (leader) {
        writer.put_padding(stage, x, y);
      }
    }
    __syncthreads();
    writer.flush(stage, tile);
    tile.y += gridDim.y << t.height_bits;
    if (tile.y >= t.output.height) return;
    __syncthreads();
  }
}

}  // namespace cuda
}  // namespace fc
