#include <memory>
#include <stdexcept>

#include "core/limits.hpp"
#include "kernels/cuda/convert.hpp"
#include "kernels/cuda/copy.hpp"
#include "tests/kernels/back_end.hpp"

namespace fc::test {
namespace {

void check_cuda(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

bool gpu_present() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

enum class Memory { kDevice, kHost };

// Exactly as large as the canvas, so that compute-sanitizer sees any access past it.
class GpuCopy {
 public:
  GpuCopy(const Canvas& canvas, Memory memory)
      : owner_(nullptr, memory == Memory::kHost ? cudaFreeHost : cudaFree) {
    const size_t bytes = canvas.bytes().size();
    void* block = nullptr;
    check_cuda(memory == Memory::kHost ? cudaHostAlloc(&block, bytes, cudaHostAllocMapped)
                                       : cudaMalloc(&block, bytes));
    owner_.reset(block);
    check_cuda(cudaMemcpy(block, canvas.bytes().data(), bytes, cudaMemcpyDefault));
    // A copy from pageable memory may return before it has reached the device.
    check_cuda(cudaStreamSynchronize(nullptr));
  }

  uint8_t* data() const { return static_cast<uint8_t*>(owner_.get()); }

  void copy_to(Canvas& canvas) const {
    check_cuda(cudaMemcpy(canvas.bytes().data(), data(), canvas.bytes().size(), cudaMemcpyDefault));
  }

 private:
  std::unique_ptr<void, cudaError_t (*)(void*)> owner_;
};

auto make_stream() {
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>(stream, cudaStreamDestroy);
}

BackEnd gpu_back_end(const char* name, Memory memory) {
  return {name, "gpu", gpu_present,
          [memory](const Canvas& input, const Recipe& recipe, Canvas& output) {
            const GpuCopy from(input, memory);
            const GpuCopy to(output, memory);
            const auto stream = make_stream();
            const auto previous =
                recipe.previous ? std::make_unique<GpuCopy>(*recipe.previous, memory) : nullptr;
            const Job job = make_job(input.view<const uint8_t>(from.data()), recipe,
                                     previous ? previous->data() : nullptr, output.view(to.data()));
            check_cuda(cuda::convert(job, stream.get()));
            check_cuda(cudaStreamSynchronize(stream.get()));
            to.copy_to(output);
          },
          [memory](const Canvas& input, int shift, const Development& how, Canvas& output) {
            const GpuCopy from(input, memory);
            const GpuCopy to(output, memory);
            const auto stream = make_stream();
            check_cuda(cuda::develop(
                {input.view<const uint8_t>(from.data()), output.view(to.data()), shift, how}, stream.get()));
            check_cuda(cudaStreamSynchronize(stream.get()));
            to.copy_to(output);
          }};
}

INSTANTIATE_TEST_SUITE_P(Cuda, Conversion,
                         testing::Values(gpu_back_end("device_memory", Memory::kDevice),
                                         gpu_back_end("host_memory", Memory::kHost)),
                         testing::PrintToStringParamName());

TEST(EveryTriple, CudaVectorPathGivesTheScalarBytes) {
  FC_NEED(gpu_present(), "gpu");
  expect_scalar_bytes_for_every_triple(gpu_back_end("device_memory", Memory::kDevice));
}

// An odd address rules the vector path out.
TEST(EveryTriple, CudaGeneralPathGivesTheScalarBytes) {
  FC_NEED(gpu_present(), "gpu");
  expect_scalar_bytes_for_every_triple(gpu_back_end("device_memory", Memory::kDevice), 1);
}

// Capture fails on an allocation or a synchronisation, and records only work on the given stream.
TEST(CudaLaunch, OnlyQueuesOneKernelOnTheGivenStream) {
  FC_NEED(gpu_present(), "gpu");
  const Canvas input(PixelFormat::kUyvy, {64, 4});
  const Canvas output(PixelFormat::kRgba, {64, 4});
  const GpuCopy from(input, Memory::kDevice);
  const GpuCopy to(output, Memory::kDevice);
  const auto stream = make_stream();

  check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  EXPECT_EQ(cuda::convert({input.view<const uint8_t>(from.data()), {}, output.view(to.data())}, stream.get()),
            cudaSuccess);
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
  size_t nodes = 0;
  check_cuda(cudaGraphGetNodes(graph, nullptr, &nodes));
  check_cuda(cudaGraphDestroy(graph));
  EXPECT_EQ(nodes, 1U);
}

TEST(CudaCopy, MovesJustTheRowsAtAnyAlignment) {
  FC_NEED(gpu_present(), "gpu");
  const Size size{4800, 70};
  Canvas input(PixelFormat::kGray, size);
  input.paint([](int, int y, int x) { return 1 + (x * 7 + y) % 250; });
  const GpuCopy from(input, Memory::kHost);
  const auto stream = make_stream();
  const ConstImage source = input.view<const uint8_t>(from.data());
  for (const int left : {0, 1, 4, 16}) {
    for (const int width : {1, 15, 4099, 4784}) {
      Canvas output(PixelFormat::kGray, size, {}, 0), expected(PixelFormat::kGray, size);
      expected.paint([&](int, int y, int x) { return x < width ? 1 + ((x + left) * 7 + y) % 250 : 0; });
      const GpuCopy to(output, Memory::kHost);
      const Image target = output.view(to.data());
      const cuda::RowCopy rows{source.plane[0] + left,     target.plane[0],
                               source.stride[0],           target.stride[0],
                               static_cast<size_t>(width), static_cast<size_t>(size.height)};
      check_cuda(cuda::copy(rows, stream.get()));
      check_cuda(cudaStreamSynchronize(stream.get()));
      to.copy_to(output);
      EXPECT_TRUE(output.same_pixels_as(expected) && output.guards_intact()) << width << " from " << left;
    }
  }
}

// These are refused before CUDA is called, so they need no GPU.
TEST(CudaLaunch, RefusesImpossibleJobs) {
  const auto result = [](PixelFormat from, PixelFormat to, Size size) {
    return cuda::convert({{from, size, {}, {}}, {}, {to, size, {}, {}}}, nullptr);
  };
  EXPECT_EQ(result(PixelFormat::kRgba, PixelFormat::kUyvy, {4, 4}), cudaErrorInvalidValue);
  for (const Size size : {Size{0, 4}, Size{4, 0}, Size{kMaxSide + 1, 4}, Size{4, kMaxSide + 1}}) {
    EXPECT_EQ(result(PixelFormat::kUyvy, PixelFormat::kRgba, size), cudaErrorInvalidValue) << to_string(size);
  }
}

}  // namespace
}  // namespace fc::test
