// Conversion on the GPU. C++14.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/develop.hpp"
#include "kernels/job.hpp"

namespace fc {
namespace cuda {

// Queues the job, whose pointers are the device's, on `stream`. Never allocates or synchronises.
// An invalid job, or a stride of 4 GiB or more, gives cudaErrorInvalidValue.
cudaError_t convert(const Job& job, cudaStream_t stream);

// The same for a Bayer picture. It reads each sample several times, so the input should not be across a bus.
cudaError_t develop(const DevelopJob& job, cudaStream_t stream);

}  // namespace cuda
}  // namespace fc
