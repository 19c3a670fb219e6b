// A copy that a kernel makes. C++14.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace fc {
namespace cuda {

struct RowCopy {
  const uint8_t* from;
  uint8_t* to;
  size_t from_stride, to_stride;
  size_t row_bytes, rows;
};

// Queues it on `stream`. The pointers are the device's, and may have any alignment. cudaMemcpyAsync would
// leave a copy between two pieces of host memory to the CPU, which may have to read it uncached.
cudaError_t copy(const RowCopy& rows, cudaStream_t stream);

// Queues a kernel that does nothing. What follows it waits until this process has its turn on the GPU.
cudaError_t await_turn(cudaStream_t stream);

}  // namespace cuda
}  // namespace fc
