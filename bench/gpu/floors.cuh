// Routes that do only the memory traffic of a job.
#pragma once

#include <algorithm>

#include "bench/gpu/route.cuh"

namespace bench {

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

}  // namespace bench
