// Keeps the GPU busy without a pause, as a process that runs a model does.
#include <fstream>

#include "bench/e2e/programs/cuda_owners.hpp"
#include "bench/e2e/programs/harness.hpp"
#include "kernels/cuda/convert.hpp"

int main(int argc, char** argv) {
  using namespace fc;
  using namespace fc::e2e;
  return run_program(argc, argv, [](const Arguments& arguments) {
    constexpr Size kLarge{7680, 4320};
    constexpr int kKernelsInARound = 500;
    const ImageLayout from = make_layout(PixelFormat::kUyvy, kLarge),
                      to = make_layout(PixelFormat::kRgba, kLarge);
    const CudaMemory input = device_memory(from.bytes), output = device_memory(to.bytes);
    const CudaStream stream = make_stream();
    const Job job{const_view_of(from, static_cast<uint8_t*>(input.get())),
                  {Matrix::kBt709, Range::kLimited},
                  view_of(to, static_cast<uint8_t*>(output.get()))};
    const std::ofstream ready(arguments.text("dir") + "/busy" + arguments.text("index") + ".ready");
    while (!stopping()) {
      for (int n = 0; n < kKernelsInARound; ++n) check(cuda::convert(job, stream.get()), "the conversion");
      synchronize(stream);
    }
  });
}
