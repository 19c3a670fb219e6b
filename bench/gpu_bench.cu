// Conversions on the GPU: framecast, the floor and NPP in one run. See docs/internals/performance.md.
#include <cuda_runtime.h>
#ifdef FRAMECAST_HAVE_NPP
#include <nppi_color_conversion.h>

#include "bench/npp_context.hpp"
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

using fc::PixelFormat;

constexpr int kRounds = 31;
// For inputs: far more than any GPU's cache. Each input has its own output, and those get twice as much.
constexpr size_t kDeviceBytes = 400'000'000;
constexpr size_t kHostBytes = 64'000'000;

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

using Route = std::function<void(const fc::Job&, cudaStream_t)>;

size_t bytes_of(PixelFormat format, fc::Size size) { return fc::make_layout(format, size).bytes; }

// The floor for YUV to RGBA: four pixels' bytes from each plane and one 16-byte store, with no arithmetic,
// not even to find rows. Threads past the end repeat the last element: behind a branch, the second load would
// be left waiting for the first.
template <class First, class Chroma, int kChromaPlanes>
__global__ void move_pixels(const First* first, const Chroma* second, const Chroma* third, uint4* output,
                            unsigned count) {
  const auto load = [&](unsigned at) {
    const uint64_t word = first[at];
    const unsigned from_second = kChromaPlanes > 0 ? second[at] : 0;
    const unsigned from_third = kChromaPlanes > 1 ? third[at] : 0;
    return make_uint4(word, word >> 32, from_second, from_third);
  };
  const unsigned one = min(blockIdx.x * blockDim.x * 2 + threadIdx.x, count - 1);
  const unsigned other = min(one + blockDim.x, count - 1);
  const uint4 a = load(one), b = load(other);
  output[one] = a;
  output[other] = b;
}

template <class First, class Chroma, int kChromaPlanes>
void queue_pixels(const fc::Job& job, cudaStream_t stream) {
  const unsigned count = job.input.size.width * job.input.size.height / 4;
  const auto& plane = job.input.plane;
  move_pixels<First, Chroma, kChromaPlanes><<<(count + 511) / 512, 256, 0, stream>>>(
      reinterpret_cast<const First*>(plane[0]), reinterpret_cast<const Chroma*>(plane[1]),
      reinterpret_cast<const Chroma*>(plane[2]), reinterpret_cast<uint4*>(job.output.plane[0]), count);
  check(cudaGetLastError());
}

void queue_pixel_floor(const fc::Job& job, cudaStream_t stream) {
  const fc::FormatInfo& format = fc::info_of(job.input.format);
  const int chroma_bytes = 4 * format.components[1].step >> (format.chroma_shift_x + format.chroma_shift_y);
  if (format.plane_count == 1) return queue_pixels<uint64_t, uint8_t, 0>(job, stream);
  if (format.plane_count == 2) {
    if (chroma_bytes == 4) return queue_pixels<uint32_t, uint32_t, 1>(job, stream);
    return queue_pixels<uint32_t, uint16_t, 1>(job, stream);
  }
  if (chroma_bytes == 4) return queue_pixels<uint32_t, uint32_t, 2>(job, stream);
  if (chroma_bytes == 2) return queue_pixels<uint32_t, uint16_t, 2>(job, stream);
  queue_pixels<uint32_t, uint8_t, 2>(job, stream);
}

// The floor for any other job: the input read once and the output written once, 16 bytes at a time.
__global__ void move_bytes(const uint4* input, unsigned inputs, uint4* output, unsigned outputs) {
  const unsigned one = blockIdx.x * blockDim.x * 2 + threadIdx.x, other = one + blockDim.x;
  const uint4 a = input[min(one, inputs - 1)], b = input[min(other, inputs - 1)];
  if (one < outputs) output[one] = a;
  if (other < outputs) output[other] = b;
  // Random bytes never match, but the compiler must keep the loads.
  if (a.x == b.y && a.y == b.z && a.z == b.w && a.w == b.x) output[0] = a;
}

void queue_byte_floor(const fc::Job& job, cudaStream_t stream) {
  const unsigned inputs = bytes_of(job.input.format, job.input.size) / sizeof(uint4);
  const unsigned outputs = bytes_of(job.output.format, job.output.size) / sizeof(uint4);
  move_bytes<<<(std::max(inputs, outputs) + 511) / 512, 256, 0, stream>>>(
      reinterpret_cast<const uint4*>(job.input.plane[0]), inputs,
      reinterpret_cast<uint4*>(job.output.plane[0]), outputs);
  check(cudaGetLastError());
}

// The floor for host memory: the copy engine brings only the output's bytes over the bus.
Route download_route(const void* device_bytes) {
  return [device_bytes](const fc::Job& job, cudaStream_t stream) {
    check(cudaMemcpyAsync(job.output.plane[0], device_bytes, bytes_of(job.output.format, job.output.size),
                          cudaMemcpyDeviceToHost, stream));
  };
}

void queue_framecast(const fc::Job& job, cudaStream_t stream) { check(fc::cuda::convert(job, stream)); }

#ifdef FRAMECAST_HAVE_NPP
NppStreamContext npp_context() {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, 0));
  return npp_context_of(gpu, nullptr);
}

// NPP's nearest call: it moves the same bytes, though perhaps in another order or with another matrix.
Route npp_route(const fc::Job& model) {
  if (!fc::is_plain(model)) return {};
  const auto wrap = [](auto call) -> Route {
    return [call, context = npp_context()](const fc::Job& job, cudaStream_t stream) mutable {
      context.hStream = stream;
      int steps[fc::kMaxPlanes];
      std::copy(job.input.stride, job.input.stride + fc::kMaxPlanes, steps);
      const NppStatus status =
          call(job.input.plane, steps, job.output.plane[0], static_cast<int>(job.output.stride[0]),
               NppiSize{job.input.size.width, job.input.size.height}, context);
      if (status != NPP_SUCCESS) throw std::runtime_error("NPP status " + std::to_string(status));
    };
  };
  const PixelFormat from = model.input.format, to = model.output.format;
  if (from == PixelFormat::kUyvy && to == PixelFormat::kRgb) {
    return wrap([](auto in, int* steps, auto... rest) {
      return nppiCbYCr422ToRGB_8u_C2C3R_Ctx(in[0], steps[0], rest...);
    });
  }
  if (from == PixelFormat::kNv12 && to == PixelFormat::kRgb) {
    return wrap(
        [](auto in, int* steps, auto... rest) { return nppiNV12ToRGB_8u_P2C3R_Ctx(in, steps[0], rest...); });
  }
  if (to != PixelFormat::kRgba && to != PixelFormat::kBgra) return {};
  switch (from) {
    case PixelFormat::kUyvy:
    case PixelFormat::kYuyv: {
      const auto call =
          from == PixelFormat::kUyvy ? nppiCbYCr422ToBGR_8u_C2C4R_Ctx : nppiYCbCr422ToBGR_8u_C2C4R_Ctx;
      return wrap([call](auto in, int* steps, auto out, int step, auto size, auto context) {
        return call(in[0], steps[0], out, step, size, 255, context);
      });
    }
    case PixelFormat::kNv21:
      return wrap([](auto in, int* steps, auto... rest) {
        return nppiNV21ToRGB_8u_P2C4R_Ctx(in, steps[0], rest...);
      });
    case PixelFormat::kI420:
      return wrap(nppiYUV420ToRGB_8u_P3C4R_Ctx);
    case PixelFormat::kI422:
      return wrap(nppiYUV422ToRGB_8u_P3AC4R_Ctx);
    case PixelFormat::kI444:
      return wrap([](auto in, int* steps, auto out, int step, auto size, auto context) {
        return nppiYCbCrToRGB_8u_P3C4R_Ctx(in, steps[0], out, step, size, 255, context);
      });
    default:
      return {};
  }
}
#else
Route npp_route(const fc::Job& /*model*/) { return {}; }
#endif

// Random bytes, in slots of any size.
class Pool {
 public:
  Pool(size_t bytes, bool on_host) : bytes_(bytes), block_(nullptr, on_host ? cudaFreeHost : cudaFree) {
    void* block = nullptr;
    check(on_host ? cudaHostAlloc(&block, bytes, cudaHostAllocMapped) : cudaMalloc(&block, bytes));
    block_.reset(block);
    std::vector<uint64_t> noise(bytes / sizeof(uint64_t));
    std::generate(noise.begin(), noise.end(), std::mt19937_64(1));
    check(cudaMemcpy(block, noise.data(), bytes, cudaMemcpyDefault));
    check(cudaDeviceSynchronize());
  }

  uint8_t* data() const { return static_cast<uint8_t*>(block_.get()); }
  size_t slots(const fc::ImageLayout& layout) const { return bytes_ / slot_bytes(layout); }
  uint8_t* slot(const fc::ImageLayout& layout, size_t index) const {
    return data() + index * slot_bytes(layout);
  }

 private:
  static size_t slot_bytes(const fc::ImageLayout& layout) { return (layout.bytes + 4095) / 4096 * 4096; }

  size_t bytes_;
  Owned<void*> block_;
};

struct Case {
  std::string name;
  fc::ImageLayout from, to;
  fc::Geometry geometry;
  fc::Deinterlace deinterlace;
};

constexpr fc::Size kPal{720, 576}, kFullHd{1920, 1080};

Case plain(PixelFormat from, PixelFormat to, fc::Size size = kFullHd, size_t stride = 0) {
  const std::string name = to_string(size) + " " + name_of(from) + " to " + name_of(to);
  return {stride == 0 ? name : name + ", stride " + std::to_string(stride), make_layout(from, size, stride),
          make_layout(to, size), fc::whole_picture(size), fc::Deinterlace::kNone};
}

// From 1080p, to the middle of an output of `size`.
Case reshaped(const char* how, PixelFormat from, PixelFormat to, fc::Size size, fc::Size target,
              fc::Orientation orientation = {}) {
  Case c = plain(from, to);
  c.name += ", " + to_string(size) + how;
  c.to = make_layout(to, size);
  c.geometry.orientation = orientation;
  c.geometry.target = {(size.width - target.width) / 2, (size.height - target.height) / 2, target.width,
                       target.height};
  return c;
}

Case interlaced(const char* how, fc::Deinterlace mode) {
  Case c = plain(PixelFormat::kUyvy, PixelFormat::kRgba, kPal);
  c.name += how;
  c.deinterlace = mode;
  return c;
}

std::vector<Case> size_cases() {
  const auto uyvy = [](fc::Size size, size_t stride) {
    return plain(PixelFormat::kUyvy, PixelFormat::kRgba, size, stride);
  };
  // 1366 is no multiple of 4, so it is read a pixel at a time.
  return {uyvy(kPal, 0),        uyvy(kPal, 1472), uyvy({1280, 720}, 0),
          uyvy({1366, 768}, 0), uyvy(kFullHd, 0), uyvy({3840, 2160}, 0)};
}

std::vector<Case> input_cases() {
  std::vector<Case> cases;
  for (const fc::FormatInfo& format : fc::kFormats) {
    if (!format.input || format.model != fc::ColourModel::kYuv) continue;
    for (const PixelFormat to : {PixelFormat::kRgba, PixelFormat::kBgra})
      cases.push_back(plain(format.format, to));
  }
  return cases;
}

std::vector<Case> output_cases() {
  std::vector<Case> cases;
  for (const fc::FormatInfo& format : fc::kFormats) {
    const bool shown_already = format.format == PixelFormat::kRgba || format.format == PixelFormat::kBgra;
    if (format.output && !shown_already) cases.push_back(plain(PixelFormat::kUyvy, format.format));
  }
  cases.push_back(plain(PixelFormat::kNv12, PixelFormat::kRgb));
  cases.push_back(plain(PixelFormat::kRgb, PixelFormat::kRgba));
  return cases;
}

std::vector<Case> reshaping_cases() {
  const PixelFormat uyvy = PixelFormat::kUyvy, f16 = PixelFormat::kRgbPlanarF16;
  return {reshaped(" letterbox", uyvy, f16, {640, 640}, {640, 360}),
          reshaped(" letterbox", PixelFormat::kNv12, f16, {640, 640}, {640, 360}),
          reshaped(" letterbox", uyvy, f16, {416, 416}, {416, 234}),
          reshaped("", uyvy, PixelFormat::kRgbPlanarF32, {224, 224}, {224, 224}),
          reshaped("", uyvy, PixelFormat::kBgr, {1280, 720}, {1280, 720}),
          reshaped("", uyvy, PixelFormat::kNv12, {1280, 720}, {1280, 720}),
          reshaped("", uyvy, PixelFormat::kGray, {32, 18}, {32, 18}),
          reshaped("", uyvy, PixelFormat::kRgba, {3840, 2160}, {3840, 2160}),
          reshaped(" rotate 180", uyvy, PixelFormat::kRgba, kFullHd, kFullHd, {true, true, false}),
          reshaped(" rotate 90", uyvy, PixelFormat::kRgba, {1080, 1920}, {1080, 1920}, {false, true, true}),
          interlaced(", bob", fc::Deinterlace::kBob),
          interlaced(", adaptive", fc::Deinterlace::kAdaptive)};
}

std::vector<fc::Job> make_jobs(const Case& c, const Pool& inputs, const Pool& outputs) {
  const size_t count = std::min(inputs.slots(c.from), outputs.slots(c.to));
  const auto input = [&](size_t n) { return fc::const_view_of(c.from, inputs.slot(c.from, n % count)); };
  std::vector<fc::Job> jobs;
  for (size_t n = 0; n < count; ++n) {
    jobs.push_back({input(n),
                    {fc::Matrix::kBt709, fc::Range::kLimited},
                    fc::view_of(c.to, outputs.slot(c.to, n)),
                    c.geometry,
                    {c.deinterlace, 0, input(n + count / 2)},  // far enough away to have left the cache
                    {114, 114, 114},
                    {0.485F, 0.456F, 0.406F},
                    {0.229F, 0.224F, 0.225F}});
  }
  return jobs;
}

// Replaying a graph keeps the cost of launching out of the figures.
Owned<cudaGraphExec_t> record(const Route& route, const std::vector<fc::Job>& jobs, cudaStream_t stream) {
  route(jobs[0], stream);  // loads the code, which a capture may not do
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (const fc::Job& job : jobs) route(job, stream);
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

void print_table(const char* title, const std::vector<Case>& cases, const Pool& inputs, const Pool& outputs,
                 const Route& floor) {
  std::printf("\n%-56s %8s %9s %8s %15s %13s\n", title, "floor", "framecast", "NPP", "framecast/floor",
              "NPP/framecast");
  for (const Case& c : cases) {
    const std::vector<fc::Job> jobs = make_jobs(c, inputs, outputs);
    std::vector<Route> routes = {floor, queue_framecast};
    if (const Route npp = npp_route(jobs[0])) routes.push_back(npp);
    const std::vector<double> us = measure(routes, jobs);
    std::printf("%-56s %8.2f %9.2f ", c.name.c_str(), us[0], us[1]);
    if (us.size() > 2) {
      std::printf("%8.2f %15.3f %13.2f\n", us[2], us[1] / us[0], us[2] / us[1]);
    } else {
      std::printf("%8s %15.3f\n", "", us[1] / us[0]);
    }
  }
}

}  // namespace

int main() try {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, 0));
  std::printf("%s, CUDA %d.%d; microseconds a frame\n", gpu.name, CUDART_VERSION / 1000,
              CUDART_VERSION % 1000 / 10);
#ifndef FRAMECAST_HAVE_NPP
  std::printf("Built without NPP.\n");
#endif
  const Pool inputs(kDeviceBytes, false), outputs(2 * kDeviceBytes, false);
  print_table("Device memory: sizes", size_cases(), inputs, outputs, queue_pixel_floor);
  print_table("Device memory: inputs", input_cases(), inputs, outputs, queue_pixel_floor);
  print_table("Device memory: outputs", output_cases(), inputs, outputs, queue_byte_floor);
  print_table("Device memory: reshaping", reshaping_cases(), inputs, outputs, queue_byte_floor);

  const Pool host_inputs(kHostBytes, true), host_outputs(2 * kHostBytes, true);
  const Route download = download_route(inputs.data());
  print_table("Host to host: sizes", size_cases(), host_inputs, host_outputs, download);
  print_table("Host to host: outputs", output_cases(), host_inputs, host_outputs, download);
  print_table("Device to host: reshaping", reshaping_cases(), inputs, host_outputs, download);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 1;
}
