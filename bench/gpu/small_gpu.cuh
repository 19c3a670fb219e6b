// Confines work to a few multiprocessors. That shows what the arithmetic costs, which a large GPU hides. It
// models neither the clocks nor the memory of a Jetson.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "bench/gpu/route.cuh"

namespace bench {

// As many as an Orin Nano has.
constexpr unsigned kFewMultiprocessors = 8;

#if CUDA_VERSION >= 12040
// The driver is loaded by name, so that this program builds where there is none.
#define FC_DRIVER(name, ...) call_driver<decltype(name)>(#name, __VA_ARGS__)

template <class Function, class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  void* function = ::dlsym(::dlopen("libcuda.so.1", RTLD_NOW), name);
  if (!function || reinterpret_cast<Function*>(function)(arguments...) != CUDA_SUCCESS)
    throw std::runtime_error(std::string(name) + " failed");
}

// From now on, this thread's new streams are confined. Returns the number of multiprocessors that they get.
unsigned confine_to_few_multiprocessors() {
  CUdevResource whole{}, part{};
  unsigned parts = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  FC_DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  FC_DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr, 0, kFewMultiprocessors);
  FC_DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
  FC_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  FC_DRIVER(cuCtxFromGreenCtx, &context, green);
  FC_DRIVER(cuCtxSetCurrent, context);
  return part.sm.smCount;
}
#else
unsigned confine_to_few_multiprocessors() { throw std::runtime_error("that needs CUDA 12.4"); }
#endif

}  // namespace bench
