// The one kernel skeleton, and the choice of its reader and writer.
#include <algorithm>

#include "core/limits.hpp"
#include "kernels/cuda/access.cuh"
#include "kernels/cuda/convert.hpp"
#include "kernels/dispatch.hpp"

namespace fc {
namespace cuda {
namespace {

constexpr unsigned kBlockThreads = 256;
constexpr unsigned kGroupsPerThread = 2;
constexpr unsigned kTileGroups = kBlockThreads * kGroupsPerThread;

// A full grid would read a whole frame over the bus and only then write it. A small one that walks down
// the picture keeps both directions busy, and leaves most of the GPU to other work.
constexpr unsigned kBusBlocks = 32;

// Groups are numbered straight through the picture, so a warp's accesses are contiguous and no lane idles
// at the end of a row, whatever the width.
class GroupGrid {
 public:
  GroupGrid(unsigned per_row, unsigned rows)
      : per_row_(per_row), count_(per_row * rows), reciprocal_((uint64_t{1} << kShift) / per_row + 1) {}

  __host__ __device__ unsigned count() const { return count_; }
  // The GPU has no integer divider.
  __device__ unsigned row(unsigned group) const {
    return static_cast<unsigned>(group * reciprocal_ >> kShift);
  }
  __device__ unsigned column(unsigned group) const { return group - row(group) * per_row_; }

 private:
  static constexpr int kShift = 44;
  static_assert(uint64_t{kMaxSide} * kMaxSide * kMaxSide <= uint64_t{1} << kShift,
                "row() is exact only while group * per_row < 2^kShift");

  unsigned per_row_, count_;
  uint64_t reciprocal_;
};

template <class Reader, class Writer>
__device__ __forceinline__ void convert_tile(const Reader& reader, const Writer& writer, const YuvToRgb& k,
                                             const GroupGrid& grid, unsigned first) {
  // Threads past the end load the last group again, which keeps the loads free of branches.
  typename Reader::Group loaded[kGroupsPerThread];
  unsigned x[kGroupsPerThread], y[kGroupsPerThread];
#pragma unroll
  for (unsigned n = 0; n < kGroupsPerThread; ++n) {
    const unsigned group = min(first + n * kBlockThreads, grid.count() - 1);
    x[n] = grid.column(group) * Reader::kPixels;
    y[n] = grid.row(group);
    loaded[n] = reader.load(x[n], y[n]);
  }

#pragma unroll
  for (unsigned n = 0; n < kGroupsPerThread; ++n) {
    Rgb pixels[Reader::kPixels];
#pragma unroll
    for (int i = 0; i < Reader::kPixels; ++i) pixels[i] = to_rgb(Reader::pixel(loaded[n], i), k);
    if (first + n * kBlockThreads < grid.count()) writer.store(x[n], y[n], pixels);
  }
}

// With kWalk, the grid may have fewer blocks than the picture has tiles.
template <class Reader, class Writer, bool kWalk>
__global__ void __launch_bounds__(kBlockThreads)
    convert_tiles(const GroupGrid grid, const Reader reader, const Writer writer, const YuvToRgb k) {
  unsigned tile_start = blockIdx.x * kTileGroups;
#pragma unroll 1
  do {
    convert_tile(reader, writer, k, grid, tile_start + threadIdx.x);
    tile_start += gridDim.x * kTileGroups;
  } while (kWalk && tile_start < grid.count());
}

// Whether this is host memory and the GPU a discrete one. Only speed depends on the answer.
bool across_bus(const void* pointer) {
  cudaPointerAttributes memory{};
  int integrated = 0;
  return cudaPointerGetAttributes(&memory, pointer) == cudaSuccess && memory.type == cudaMemoryTypeHost &&
         cudaDeviceGetAttribute(&integrated, cudaDevAttrIntegrated, memory.device) == cudaSuccess &&
         integrated == 0;
}

template <class Reader, class Writer>
cudaError_t launch(const Job& job, cudaStream_t stream) {
  Reader reader{job.input};
  Writer writer{job.output};
  GroupGrid grid(job.output.size.width / Reader::kPixels, job.output.size.height);
  YuvToRgb k = yuv_to_rgb(job.colour);
  unsigned blocks = (grid.count() + kTileGroups - 1) / kTileGroups;
  auto* kernel = convert_tiles<Reader, Writer, false>;
  if (across_bus(job.input.plane[0]) && across_bus(job.output.plane[0])) {
    kernel = convert_tiles<Reader, Writer, true>;
    // Smaller groups need more blocks to keep as many bytes in flight.
    blocks = std::min(blocks, kBusBlocks * kVectorPixels / Reader::kPixels);
  }
  // Unlike <<<>>> with cudaGetLastError, this cannot report an earlier call's failure as its own.
  void* arguments[] = {&grid, &reader, &writer, &k};
  // Older toolkits have no overload that takes a function pointer.
  const auto* entry = reinterpret_cast<const void*>(kernel);
  return cudaLaunchKernel(entry, dim3(blocks), dim3(kBlockThreads), arguments, 0, stream);
}

template <PixelFormat kInput, PixelFormat kOutput>
cudaError_t launch_best(const Job& job, cudaStream_t stream) {
  if (job.output.size.width % kVectorPixels == 0 && VectorReader<kInput>::fits(job.input) &&
      VectorWriter<kOutput>::fits(job.output)) {
    return launch<VectorReader<kInput>, VectorWriter<kOutput>>(job, stream);
  }
  return launch<GeneralReader<kInput>, GeneralWriter<kOutput>>(job, stream);
}

}  // namespace

cudaError_t convert(const Job& job, cudaStream_t stream) {
  cudaError_t result = cudaErrorInvalidValue;
  const Size size = job.output.size;
  if (size.width < 1 || size.height < 1 || size.width > kMaxSide || size.height > kMaxSide) return result;
  with_formats(job, [&](auto input, auto output) {
    result = launch_best<decltype(input)::value, decltype(output)::value>(job, stream);
  });
  return result;
}

}  // namespace cuda
}  // namespace fc
