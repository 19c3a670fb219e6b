// One contender's way to do a job, and what the contenders share.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>
#include <stdexcept>

#include "kernels/job.hpp"

namespace bench {

using fc::PixelFormat;

inline void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

using Route = std::function<void(const fc::Job&, cudaStream_t)>;

inline size_t bytes_of(PixelFormat format, fc::Size size) { return fc::make_layout(format, size).bytes; }

}  // namespace bench
