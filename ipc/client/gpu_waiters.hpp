// Threads that wait for the GPU, so that no caller of the library has to.
#pragma once

#include <functional>

#include "ipc/cuda/device.hpp"

namespace fc {

// Call this after the driver has started and before the other two. Throws if no thread can be made.
void start_gpu_waiters();

// Tasks run side by side, so that one slow stream delays no other's frames. Once the process has begun to
// exit they no longer run.
void run_in_gpu_waiter(std::function<void()> task);

// The same memory, to be freed by such a task.
CudaDevice::Memory freed_in_gpu_waiter(CudaDevice::Memory memory);

}  // namespace fc
