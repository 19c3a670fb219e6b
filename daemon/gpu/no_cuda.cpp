// Takes the place of cuda_gpu.cpp in a build without the CUDA toolkit.
#include "daemon/gpu/gpu.hpp"

namespace fc {

std::unique_ptr<Gpu> open_cuda_gpu(int /*index*/) {
  throw GpuError("this framecastd was built without the CUDA toolkit");
}

}  // namespace fc
