// UYVY to RGBA on the GPU: framecast, the floor and NPP in one run. See docs/performance.md.
#include <cuda_runtime.h>
#ifdef FRAMECAST_HAVE_NPP
#include <nppi_color_conversion.h>
#endif

#include <algorithm>
#include <cstdio>
#include <functional>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/cuda/convert.hpp"

namespace {

constexpr int kRounds = 31;
// Far more than any GPU's cache. Each input has its own output, which takes twice as much again.
constexpr size_t kDeviceInputBytes = 400'000'000;
constexpr size_t kHostInputBytes = 64'000'000;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

struct Route {
  const char* name;
  std::function<void(const fc::Job&, cudaStream_t)> queue;
};

// The same loads and stores with no arithmetic, not even to find rows. Threads past the end repeat the last
// element: behind a branch, the second load would be left waiting for the first.
__global__ void move_bytes(const uint2* input, uint4* output, unsigned count) {
  const unsigned first = min(blockIdx.x * blockDim.x * 2 + threadIdx.x, count - 1);
  const unsigned second = min(first + blockDim.x, count - 1);
  const uint2 a = input[first];
  const uint2 b = input[second];
  output[first] = make_uint4(a.x, a.y, a.y, a.x);
  output[second] = make_uint4(b.x, b.y, b.y, b.x);
}

void queue_floor(const fc::Job& job, cudaStream_t stream) {
  const unsigned count = job.input.size.width * job.input.size.height / 4;
  move_bytes<<<(count + 511) / 512, 256, 0, stream>>>(reinterpret_cast<const uint2*>(job.input.plane[0]),
                                                      reinterpret_cast<uint4*>(job.output.plane[0]), count);
  check(cudaGetLastError());
}

// The floor for host memory: the copy engine brings only the RGBA bytes over the bus.
Route download_route(const void* device_bytes) {
  return {
      "floor", [device_bytes](const fc::Job& job, cudaStream_t stream) {
        check(cudaMemcpyAsync(job.output.plane[0], device_bytes,
                              job.output.stride[0] * job.output.size.height, cudaMemcpyDeviceToHost, stream));
      }};
}

void queue_framecast(const fc::Job& job, cudaStream_t stream) { check(fc::cuda::convert(job, stream)); }

#ifdef FRAMECAST_HAVE_NPP
// NPP's nearest call: it moves the same bytes, but writes BGRA.
Route npp_route(const cudaDeviceProp& gpu) {
  NppStreamContext context{};
  context.nMultiProcessorCount = gpu.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
  context.nSharedMemPerBlock = gpu.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = gpu.major;
  context.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
  context.nStreamFlags = cudaStreamNonBlocking;
  return {"NPP", [context](const fc::Job& job, cudaStream_t stream) mutable {
            context.hStream = stream;
            const NppStatus status =
                nppiCbYCr422ToBGR_8u_C2C4R_Ctx(job.input.plane[0], static_cast<int>(job.input.stride[0]),
                                               job.output.plane[0], static_cast<int>(job.output.stride[0]),
                                               {job.input.size.width, job.input.size.height}, 255, context);
            if (status != NPP_SUCCESS) throw std::runtime_error("NPP status " + std::to_string(status));
          }};
}
#endif

// Random inputs, and an output for each.
class Pool {
 public:
  Pool(size_t input_bytes, bool on_host)
      : input_bytes_(input_bytes),
        input_(allocate(input_bytes, on_host)),
        output_(allocate(2 * input_bytes, on_host)) {
    std::vector<uint64_t> noise(input_bytes / sizeof(uint64_t));
    std::generate(noise.begin(), noise.end(), std::mt19937_64(1));
    check(cudaMemcpy(input_.get(), noise.data(), input_bytes, cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  }

  const void* input() const { return input_.get(); }

  std::vector<fc::Job> jobs(const fc::ImageLayout& from) const {
    const fc::ImageLayout to = fc::make_layout(fc::PixelFormat::kRgba, from.size);
    const size_t slot_bytes = (from.bytes + 4095) / 4096 * 4096;
    std::vector<fc::Job> result;
    for (size_t at = 0; at + slot_bytes <= input_bytes_; at += slot_bytes) {
      result.push_back({fc::const_view_of(from, static_cast<uint8_t*>(input_.get()) + at),
                        {fc::Matrix::kBt709, fc::Range::kLimited},
                        fc::view_of(to, static_cast<uint8_t*>(output_.get()) + 2 * at)});
    }
    return result;
  }

 private:
  static Owned<void*> allocate(size_t bytes, bool on_host) {
    void* block = nullptr;
    check(on_host ? cudaHostAlloc(&block, bytes, cudaHostAllocMapped) : cudaMalloc(&block, bytes));
    return {block, on_host ? cudaFreeHost : cudaFree};
  }

  size_t input_bytes_;
  Owned<void*> input_, output_;
};

// Replaying a graph keeps the cost of launching out of the figures.
Owned<cudaGraphExec_t> record(const Route& route, const std::vector<fc::Job>& jobs, cudaStream_t stream) {
  route.queue(jobs[0], stream);  // loads the code, which a capture may not do
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (const fc::Job& job : jobs) route.queue(job, stream);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  const Owned<cudaGraph_t> owner(graph, cudaGraphDestroy);
  cudaGraphExec_t replay = nullptr;
#if CUDART_VERSION >= 12000
  check(cudaGraphInstantiate(&replay, graph, 0));
#else
  check(cudaGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
#endif
  return {replay, cudaGraphExecDestroy};
}

Owned<cudaEvent_t> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

// Each route's median, in microseconds a frame. The routes take turns, so that drift affects them alike.
std::vector<double> measure(const std::vector<Route>& routes, const std::vector<fc::Job>& jobs) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const Owned<cudaStream_t> owner(stream, cudaStreamDestroy);
  const auto start = make_event(), stop = make_event();
  std::vector<Owned<cudaGraphExec_t>> replays;
  for (const Route& route : routes) replays.push_back(record(route, jobs, stream));

  std::vector<std::vector<double>> times(routes.size());
  for (int round = -3; round < kRounds; ++round) {  // the first three warm up
    for (size_t r = 0; r < routes.size(); ++r) {
      check(cudaEventRecord(start.get(), stream));
      check(cudaGraphLaunch(replays[r].get(), stream));
      check(cudaEventRecord(stop.get(), stream));
      check(cudaEventSynchronize(stop.get()));
      float ms = 0;
      check(cudaEventElapsedTime(&ms, start.get(), stop.get()));
      if (round >= 0) times[r].push_back(1000.0 * ms / jobs.size());
    }
  }

  std::vector<double> medians;
  for (std::vector<double>& samples : times) {
    std::sort(samples.begin(), samples.end());
    medians.push_back(samples[kRounds / 2]);
  }
  return medians;
}

// The routes are the floor, framecast and then any peers.
void print_table(const char* title, const Pool& pool, const std::vector<Route>& routes) {
  std::printf("\n%s, microseconds a frame\n%-10s %7s", title, "size", "stride");
  for (const Route& route : routes) std::printf(" %10s", route.name);
  std::printf("  framecast/floor%s\n", routes.size() > 2 ? "  NPP/framecast" : "");

  const auto uyvy = [](fc::Size size, size_t stride) {
    return make_layout(fc::PixelFormat::kUyvy, size, stride);
  };
  // 1366 is no multiple of 4, so it takes the general path.
  for (const fc::ImageLayout& layout : {uyvy({720, 576}, 0), uyvy({720, 576}, 1472), uyvy({1280, 720}, 0),
                                        uyvy({1366, 768}, 0), uyvy({1920, 1080}, 0), uyvy({3840, 2160}, 0)}) {
    const std::vector<double> us = measure(routes, pool.jobs(layout));
    std::printf("%-10s %7zu", to_string(layout.size).c_str(), layout.stride[0]);
    for (const double time : us) std::printf(" %10.2f", time);
    std::printf(" %16.3f", us[1] / us[0]);
    if (routes.size() > 2) std::printf(" %14.2f", us[2] / us[1]);
    std::printf("\n");
  }
}

}  // namespace

int main() try {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%s, CUDA %d.%d\n", gpu.name, CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);

  std::vector<Route> routes = {{"floor", queue_floor}, {"framecast", queue_framecast}};
#ifdef FRAMECAST_HAVE_NPP
  routes.push_back(npp_route(gpu));
#else
  std::printf("Built without NPP.\n");
#endif
  const Pool device(kDeviceInputBytes, false);
  print_table("Device memory", device, routes);
  routes[0] = download_route(device.input());
  print_table("Pinned host memory", Pool(kHostInputBytes, true), routes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 1;
}
