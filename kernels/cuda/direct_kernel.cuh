// The kernel for the commonest job, plain YUV to RGBA or BGRA: from registers straight to memory.
#pragma once

#include "kernels/cuda/divisor.cuh"
#include "kernels/cuda/group_readers.cuh"

namespace fc {
namespace cuda {

constexpr unsigned kDirectThreads = 256;
constexpr unsigned kGroupsPerThread = 2;
constexpr unsigned kGroupsPerBlock = kDirectThreads * kGroupsPerThread;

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

__device__ __forceinline__ void store_group(uint8_t* first, const uint32_t (&pixels)[kVectorPixels]) {
  *reinterpret_cast<uint4*>(first) = make_uint4(pixels[0], pixels[1], pixels[2], pixels[3]);
}
__device__ __forceinline__ void store_group(uint8_t* first, const uint32_t (&pixels)[1]) {
  *reinterpret_cast<uint32_t*>(first) = pixels[0];
}

template <class Reader>
__device__ __forceinline__ void convert_groups(const Reader& reader, const OutputPlane& output,
                                               const YuvToRgb& k, const GroupGrid& grid, unsigned first) {
  // Threads past the end load the last group again, which keeps the loads free of branches.
  typename Reader::Group loaded[kGroupsPerThread];
  unsigned x[kGroupsPerThread], y[kGroupsPerThread];
#pragma unroll
  for (unsigned n = 0; n < kGroupsPerThread; ++n) {
    const unsigned group = min(first + n * kDirectThreads, grid.count() - 1);
    x[n] = grid.column(group) * Reader::kPixels;
    y[n] = grid.row(group);
    loaded[n] = reader.load(x[n], y[n]);
  }

  // Converting only behind the branches keeps the compiler from putting arithmetic between the loads.
#pragma unroll
  for (unsigned n = 0; n < kGroupsPerThread; ++n) {
    if (first + n * kDirectThreads >= grid.count()) return;
    uint32_t pixels[Reader::kPixels];
#pragma unroll
    for (int i = 0; i < Reader::kPixels; ++i) {
      const Rgb p = to_rgb(reader.pixel(loaded[n], i), k);
      pixels[i] = pack_bytes(p.r, p.g, p.b, 255);
    }
    store_group(output.row(y[n]) + x[n] * 4, pixels);
  }
}

// With kWalk, the grid may have fewer blocks than the picture needs.
template <class Reader, bool kWalk>
__global__ void __launch_bounds__(kDirectThreads)
    convert_directly(const GroupGrid grid, const Reader reader, const OutputPlane output, const YuvToRgb k) {
  unsigned start = blockIdx.x * kGroupsPerBlock;
#pragma unroll 1
  do {
    convert_groups(reader, output, k, grid, start + threadIdx.x);
    start += gridDim.x * kGroupsPerBlock;
  } while (kWalk && start < grid.count());
}

}  // namespace cuda
}  // namespace fc
