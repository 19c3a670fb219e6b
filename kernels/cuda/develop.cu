// The kernels that develop a Bayer picture.
#include "kernels/cuda/bayer_pixels.cuh"
#include "kernels/cuda/convert.hpp"
#include "kernels/cuda/direct_kernel.cuh"
#include "kernels/cuda/launch.cuh"

namespace fc {
namespace cuda {
namespace {

// A thread of the fast method keeps a patch of the picture and its surroundings in registers.
constexpr unsigned kPatchThreads = 128;
constexpr int kPatchWidth = kVectorPixels, kPatchHeight = 8;
constexpr int kPatchColumns = kPatchWidth + 2 * kFastReach, kPatchRows = kPatchHeight + 2 * kFastReach;

// As mirrored(), with no loop. Rows that are too far out to be used only have to exist.
__device__ __forceinline__ int nearby_row(int y, int height) {
  const int below_top = abs(min(y, height + 1));
  return min(abs(min(below_top, 2 * (height - 1) - below_top)), height - 1);
}

template <class Pairs>
__device__ __forceinline__ void load_patch_row(const BayerPictures& pictures, int left, int y,
                                               bool is_trail_row, float (&row)[kPatchColumns]) {
  const int width = pictures.size.width;
  const uint8_t* start = pictures.input.row(nearby_row(y, pictures.size.height));
#pragma unroll
  for (int n = 0; n < kPatchColumns; n += 2) {
    const uint32_t pair = Pairs::load(start, min(max(left - kFastReach + n, 0), width - 2));
    row[n] = pictures.leveller.level(pair, false, is_trail_row);
    row[n + 1] = pictures.leveller.level(pair >> 16, true, is_trail_row);
  }
  // A pair beyond an edge was loaded as the outermost one. That is right for one column of its mirror image.
  if (left == 0) row[0] = row[4];
  if (left + 2 == width) row[5] = row[1];
  if (left + 4 == width) row[7] = row[3];
}

__device__ __forceinline__ void store_patch_row(const BayerPictures& pictures, bool has_whole_vectors,
                                                int left, int y, const uint32_t (&pixels)[kPatchWidth]) {
  if (y < 0 || y >= pictures.size.height) return;
  uint32_t* out = reinterpret_cast<uint32_t*>(pictures.output.row(y)) + left;
  if (has_whole_vectors) {
    *reinterpret_cast<uint4*>(out) = make_uint4(pixels[0], pixels[1], pixels[2], pixels[3]);
    return;
  }
#pragma unroll
  for (int n = 0; n < kPatchWidth; ++n) {
    if (left + n < pictures.size.width) out[n] = pixels[n];
  }
}

template <class Pairs>
__global__ void __launch_bounds__(kPatchThreads)
    develop_fast(const BayerPictures pictures, const GroupGrid patches, const bool has_whole_vectors) {
  const unsigned patch = blockIdx.x * kPatchThreads + threadIdx.x;
  if (patch >= patches.count()) return;
  const int left = patches.column(patch) * kPatchWidth;
  const int top = patches.row(patch) * kPatchHeight + pictures.first_lead_row;
  float samples[kPatchRows][kPatchColumns];
#pragma unroll
  for (int y = 0; y < kPatchRows; ++y)
    load_patch_row<Pairs>(pictures, left, top - kFastReach + y, y % 2 != 0, samples[y]);
#pragma unroll
  for (int y = 0; y < kPatchHeight; ++y) {
    uint32_t pixels[kPatchWidth];
#pragma unroll
    for (int x = 0; x < kPatchWidth; ++x) {
      const auto at = [&](int dx, int dy) { return samples[kFastReach + y + dy][kFastReach + x + dx]; };
      pixels[x] = pictures.finisher.pixel(demosaic_fast(at, is_green_at(x, y)), y % 2 != 0);
    }
    store_patch_row(pictures, has_whole_vectors, left, top + y, pixels);
  }
}

// A block of the best method takes a tile through its steps in shared memory, which has room for 48 KiB.
constexpr unsigned kBestThreads = 256;
constexpr int kYieldWidth = 32, kYieldHeight = 24;
constexpr int kBestWidth = kYieldWidth + 2 * kBestReach, kBestHeight = kYieldHeight + 2 * kBestReach;
using BestTile = DirectionalTile<kBestWidth, kBestHeight>;

// The block visits each pixel of the tile that is kMargin from its edges, and then waits for itself.
template <int kMargin, class Visit>
__device__ __forceinline__ void for_each_inside(const Visit& visit) {
  constexpr unsigned kColumns = kBestWidth - 2 * kMargin, kRows = kBestHeight - 2 * kMargin;
#pragma unroll 1
  for (unsigned n = threadIdx.x; n < kColumns * kRows; n += kBestThreads)
    visit(static_cast<int>(kMargin + n % kColumns), static_cast<int>(kMargin + n / kColumns));
  __syncthreads();
}

template <class Step>
__device__ __forceinline__ void run_step(BestTile& tile) {
  for_each_inside<Step::kMargin>([&](int x, int y) { Step::at(tile, x, y); });
}

__global__ void __launch_bounds__(kBestThreads)
    develop_best(const BayerPictures pictures, const Packing packing) {
  __shared__ BestTile tile;
  const Size size = pictures.size;
  const int left = static_cast<int>(blockIdx.x) * kYieldWidth - kBestReach;
  const int top = static_cast<int>(blockIdx.y) * kYieldHeight - kBestReach + pictures.first_lead_row;
  for_each_inside<0>([&](int x, int y) {
    const uint8_t* row = pictures.input.row(mirrored(top + y, size.height));
    const uint32_t bits = stored_bits(packing, row, mirrored(left + x, size.width));
    tile.mosaic[y][x] = pictures.leveller.level(bits, x % 2 != 0, y % 2 != 0);
  });
  run_step<EstimateDifferences>(tile);
  run_step<WeighDirections>(tile);
  run_step<BlendDifferences>(tile);
  for_each_inside<kBestReach>([&](int x, int y) {
    if (left + x >= size.width || top + y < 0 || top + y >= size.height) return;
    store_word(pictures.output, 4 * (left + x), top + y,
               pictures.finisher.pixel(demosaic_best(tile, x, y, is_green_at(x, y)), y % 2 != 0));
  });
}

unsigned pieces_of(int length, int each) { return (length + each - 1) / each; }

using FastKernel = void (*)(BayerPictures, GroupGrid, bool);

FastKernel fast_kernel_for(Packing packing, const InputPlane& input) {
  if (packing == Packing::kPlain) return develop_fast<BytewisePairs<Packing::kPlain>>;
  if (packing == Packing::kMipi10) return develop_fast<BytewisePairs<Packing::kMipi10>>;
  if (packing == Packing::kMipi12) return develop_fast<BytewisePairs<Packing::kMipi12>>;
  if (input.aligned_to(4)) return develop_fast<AlignedWordPairs>;
  return develop_fast<BytewisePairs<Packing::kWords>>;
}

}  // namespace

cudaError_t develop(const DevelopJob& job, cudaStream_t stream) {
  const bool addressable = job.input.stride[0] <= UINT32_MAX && job.output.stride[0] <= UINT32_MAX;
  if (!is_valid(job) || !addressable) return cudaErrorInvalidValue;
  const DevelopPlan plan = make_plan(job);
  const BayerPictures pictures(plan);
  const Packing packing = plan.unpacking.packing;
  const int width = plan.size.width, rows = plan.size.height - plan.first_lead_row;
  if (job.development.demosaic == Demosaic::kBest) {
    const dim3 tiles(pieces_of(width, kYieldWidth), pieces_of(rows, kYieldHeight));
    return start_kernel(stream, develop_best, tiles, kBestThreads, pictures, packing);
  }
  const GroupGrid patches(pieces_of(width, kPatchWidth), pieces_of(rows, kPatchHeight));
  const bool has_whole_vectors = width % kPatchWidth == 0 && pictures.output.aligned_to(sizeof(uint4));
  return start_kernel(stream, fast_kernel_for(packing, pictures.input),
                      pieces_of(patches.count(), kPatchThreads), kPatchThreads, pictures, patches,
                      has_whole_vectors);
}

}  // namespace cuda
}  // namespace fc
