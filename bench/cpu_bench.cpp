// UYVY to RGBA on one core: framecast, the routes that libyuv offers, and the floor. See docs/performance.md.
#include <benchmark/benchmark.h>
#include <libyuv.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "kernels/cpu/convert.hpp"

namespace {

using Route = std::function<void(const fc::Job&)>;

// A camera's frames are not in the cache when they arrive, so the pictures rotate through this much memory.
constexpr size_t kInputBytes = 400'000'000;

struct Frames {
  Frames() : input(kInputBytes), output(2 * kInputBytes, 1) {
    std::mt19937_64 random(1);
    for (size_t i = 0; i < kInputBytes; i += sizeof(uint64_t)) {
      const uint64_t word = random();
      std::memcpy(&input[i], &word, sizeof word);
    }
  }

  // Each call takes the memory that was used longest ago, whichever route used it.
  fc::Job next(const fc::ImageLayout& from, const fc::ImageLayout& to) {
    if (cursor + from.bytes > kInputBytes - kLine) cursor = 0;
    // libyuv offers only BT.601 limited for UYVY. Our speed does not depend on the colour space.
    const fc::Job job{fc::const_view_of(from, aligned(input) + cursor),
                      {fc::Matrix::kBt601, fc::Range::kLimited},
                      fc::view_of(to, aligned(output) + 2 * cursor)};
    cursor += from.bytes;
    return job;
  }

  static constexpr size_t kLine = 64;
  static uint8_t* aligned(std::vector<uint8_t>& bytes) {
    return bytes.data() + -reinterpret_cast<uintptr_t>(bytes.data()) % kLine;
  }

  std::vector<uint8_t> input, output;
  size_t cursor = 0;
};

// The same loads and stores with no arithmetic. Rows must be unpadded. Whether prefetching helps depends on
// the processor, so the floor is the faster of the two forms.
template <bool kPrefetch>
void floor_route(const fc::Job& job) {
  const uint8_t* from = job.input.plane[0];
  uint8_t* to = job.output.plane[0];
  const size_t bytes = job.input.stride[0] * job.input.size.height;
  for (size_t i = 0; i < bytes; i += 32) {
    if (kPrefetch) {
      __builtin_prefetch(from + i + 2048, 0, 2);
      __builtin_prefetch(to + 2 * i + 4096, 0, 2);
    }
    std::memcpy(to + 2 * i, from + i, 32);
    std::memcpy(to + 2 * i + 32, from + i, 32);
  }
}

// libyuv has no UYVY to RGBA, which it calls ABGR. Both ways take two steps, a strip of rows at a time so
// that what lies between them stays in the cache.
Route libyuv_swap(int strip_rows) {
  return [=](const fc::Job& job) {
    const int width = job.input.size.width;
    for (int y = 0; y < job.input.size.height; y += strip_rows) {
      const int rows = std::min(strip_rows, job.input.size.height - y);
      uint8_t* to = job.output.plane[0] + y * job.output.stride[0];
      libyuv::UYVYToARGB(job.input.plane[0] + y * job.input.stride[0], width * 2, to, width * 4, width, rows);
      libyuv::ARGBToABGR(to, width * 4, to, width * 4, width, rows);
    }
  };
}

Route libyuv_i422(int strip_rows) {
  return [=, planes = std::vector<uint8_t>()](const fc::Job& job) mutable {
    const int width = job.input.size.width;
    const size_t luma_bytes = static_cast<size_t>(width) * strip_rows;
    planes.resize(2 * luma_bytes);
    uint8_t* luma = planes.data();
    uint8_t* cb = luma + luma_bytes;
    uint8_t* cr = cb + luma_bytes / 2;
    for (int y = 0; y < job.input.size.height; y += strip_rows) {
      const int rows = std::min(strip_rows, job.input.size.height - y);
      libyuv::UYVYToI422(job.input.plane[0] + y * job.input.stride[0], width * 2, luma, width, cb, width / 2,
                         cr, width / 2, width, rows);
      libyuv::I422ToABGR(luma, width, cb, width / 2, cr, width / 2,
                         job.output.plane[0] + y * job.output.stride[0], width * 4, width, rows);
    }
  };
}

void add(const std::string& name, fc::Size size, const Route& route) {
  const auto body = [=](benchmark::State& state) {
    static Frames frames;
    const fc::ImageLayout from = fc::make_layout(fc::PixelFormat::kUyvy, size);
    const fc::ImageLayout to = fc::make_layout(fc::PixelFormat::kRgba, size);
    while (state.KeepRunning()) {
      route(frames.next(from, to));
      benchmark::ClobberMemory();
    }
  };
  benchmark::RegisterBenchmark((fc::to_string(size) + "/" + name).c_str(), body)
      ->Unit(benchmark::kMicrosecond);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (const fc::Size size : {fc::Size{720, 576}, fc::Size{1280, 720}, fc::Size{1920, 1080}}) {
    add("floor", size, floor_route<false>);
    add("floor_prefetching", size, floor_route<true>);
    for (const fc::cpu::Isa isa : {fc::cpu::Isa::kScalar, fc::cpu::Isa::kAvx2, fc::cpu::Isa::kNeon}) {
      if (!fc::cpu::available(isa)) continue;
      add(std::string("framecast_") + name_of(isa), size, [isa](const fc::Job& job) { convert(job, isa); });
    }
    for (const int rows : {1, 8, size.height}) {
      add("libyuv_swap/rows:" + std::to_string(rows), size, libyuv_swap(rows));
      add("libyuv_i422/rows:" + std::to_string(rows), size, libyuv_i422(rows));
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
