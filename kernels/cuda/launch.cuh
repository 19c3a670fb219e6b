// What the launches of the three kernels share. Each declines a job by returning false.
#pragma once

#include <cuda_runtime.h>

#include "kernels/plan.hpp"

namespace fc {
namespace cuda {

// Which of a job's pictures are in host memory, on a discrete GPU. Only speed depends on it.
struct Crossing {
  bool input, output;
};

struct Launch {
  const Job& job;
  const Plan& plan;
  Crossing crossing;
  cudaStream_t stream;
  cudaError_t result;

  // Unlike <<<>>> with cudaGetLastError, this cannot report an earlier call's failure as its own.
  template <class... Arguments>
  bool start(void (*kernel)(Arguments...), dim3 blocks, unsigned threads, Arguments... arguments) {
    void* pointers[] = {&arguments...};
    // Older toolkits have no overload that takes a function pointer.
    result =
        cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, dim3(threads), pointers, 0, stream);
    return true;
  }
};

bool launch_directly(Launch& launch);
bool launch_strips(Launch& launch);
void launch_tiles(Launch& launch);

}  // namespace cuda
}  // namespace fc
