#include <cuda_runtime.h>

#include <algorithm>

#include "kernels/cuda/copy.hpp"

namespace fc {
namespace cuda {
namespace {

constexpr unsigned kCopyThreads = 256;
// A small grid that walks down the picture keeps both directions of a bus busy.
constexpr size_t kCopyBlocks = 64;

// Every row starts on a multiple of Word's size.
template <class Word>
__global__ void __launch_bounds__(kCopyThreads) copy_rows(const RowCopy job) {
  const size_t words = job.row_bytes / sizeof(Word);
  for (size_t y = blockIdx.x; y < job.rows; y += gridDim.x) {
    const uint8_t* from = job.from + y * job.from_stride;
    uint8_t* to = job.to + y * job.to_stride;
    for (size_t n = threadIdx.x; n < words; n += kCopyThreads)
      reinterpret_cast<Word*>(to)[n] = reinterpret_cast<const Word*>(from)[n];
    const size_t tail = words * sizeof(Word) + threadIdx.x;
    if (tail < job.row_bytes) to[tail] = from[tail];
  }
}

__global__ void do_nothing() {}

}  // namespace

cudaError_t copy(const RowCopy& rows, cudaStream_t stream) {
  const uintptr_t starts = reinterpret_cast<uintptr_t>(rows.from) | reinterpret_cast<uintptr_t>(rows.to) |
                           rows.from_stride | rows.to_stride;
  auto* kernel = copy_rows<uint8_t>;
  if (starts % sizeof(uint32_t) == 0) kernel = copy_rows<uint32_t>;
  if (starts % sizeof(uint4) == 0) kernel = copy_rows<uint4>;
  RowCopy argument = rows;
  void* arguments[] = {&argument};
  const auto blocks = static_cast<unsigned>(std::min(rows.rows, kCopyBlocks));
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, kCopyThreads, arguments, 0, stream);
}

cudaError_t await_turn(cudaStream_t stream) {
  return cudaLaunchKernel(reinterpret_cast<const void*>(do_nothing), 1, 1, nullptr, 0, stream);
}

}  // namespace cuda
}  // namespace fc
