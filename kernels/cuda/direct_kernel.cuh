// The kernel for YUV that only changes its format: groups of pixels go from registers straight to memory.
#pragma once

#include "kernels/cuda/divisor.cuh"
#include "kernels/cuda/planes.cuh"

namespace fc {
namespace cuda {

constexpr unsigned kDirectThreads = 256;

// Groups are numbered straight through the picture, so a warp's accesses are contiguous and no lane idles
// at the end of a row, whatever the width.
class GroupGrid {
 public:
  GroupGrid(unsigned per_row, unsigned rows) : per_row_(per_row), count_(per_row * rows), divisor_(per_row) {}

  __host__ __device__ unsigned count() const { return count_; }
  __device__ unsigned row(unsigned group) const { return divisor_.into(group); }
  __device__ unsigned column(unsigned group) const { return group - row(group) * per_row_; }

 private:
  unsigned per_row_, count_;
  Divisor divisor_;
};

// Where a writer is to put a group.
struct GroupPlace {
  unsigned x, y;        // of its first pixel
  unsigned group, end;  // its number, which may be past the picture's end, and the number of groups
};

template <class Reader, class Writer>
__device__ __forceinline__ void convert_groups(const Reader& reader, const Writer& writer,
                                               const GroupGrid& grid, unsigned first) {
  constexpr unsigned kGroups = Writer::kGroupsPerThread;
  // Threads past the end load the last group again, which keeps the loads free of branches.
  typename Reader::Group loaded[kGroups][Writer::kRows];
  GroupPlace places[kGroups];
#pragma unroll
  for (unsigned n = 0; n < kGroups; ++n) {
    const unsigned group = min(first + n * kDirectThreads, grid.count() - 1);
    places[n] = {grid.column(group) * Reader::kPixels, grid.row(group) * Writer::kRows,
                 first + n * kDirectThreads, grid.count()};
#pragma unroll
    for (int r = 0; r < Writer::kRows; ++r) loaded[n][r] = reader.load(places[n].x, places[n].y + r);
  }

  // Converting only behind the branches keeps the compiler from putting arithmetic between the loads.
#pragma unroll
  for (unsigned n = 0; n < kGroups; ++n) {
    const unsigned leader = Writer::kNeedsWholeWarp ? places[n].group & ~(kWarpLanes - 1) : places[n].group;
    if (leader >= grid.count()) return;
    writer.write(places[n], [&](int row, int index) { return reader.pixel(loaded[n][row], index); });
  }
}

// With kWalk, the grid may have fewer blocks than the picture needs.
template <class Reader, class Writer, bool kWalk>
__global__ void __launch_bounds__(kDirectThreads)
    convert_directly(const GroupGrid grid, const Reader reader, const Writer writer) {
  constexpr unsigned kGroupsPerBlock = kDirectThreads * Writer::kGroupsPerThread;
  unsigned start = blockIdx.x * kGroupsPerBlock;
#pragma unroll 1
  do {
    convert_groups(reader, writer, grid, start + threadIdx.x);
    start += gridDim.x * kGroupsPerBlock;
  } while (kWalk && start < grid.count());
}

}  // namespace cuda
}  // namespace fc
