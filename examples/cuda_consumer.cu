// Prints the mean brightness of a camera's frames, reading them in place on the GPU.
//   nvcc cuda_consumer.cu $(pkg-config --cflags --libs framecast) -o cuda_consumer
//   ./cuda_consumer STREAM [FRAMES]
// It uses the C interface because CUDA 10.2 compiles no C++17.
#include <framecast/framecast.h>

#include <cstdio>
#include <cstdlib>

// A block for each row of a gray picture.
__global__ void add_up(const uint8_t* pixels, unsigned stride, unsigned width, unsigned long long* total) {
  const uint8_t* row = pixels + size_t{blockIdx.x} * stride;
  unsigned long long sum = 0;
  for (unsigned x = threadIdx.x; x < width; x += blockDim.x) sum += row[x];
  atomicAdd(total, sum);
}

static void fail(const char* message) {
  std::fprintf(stderr, "cuda_consumer: %s\n", message);
  std::exit(1);
}

static void check(cudaError_t error) {
  if (error != cudaSuccess) fail(cudaGetErrorString(error));
}

static void check(framecast_result result) {
  if (result != FRAMECAST_OK) fail(framecast_error_message());
}

int main(int argc, char** argv) {
  const long count = argc == 3 ? std::atol(argv[2]) : 100;
  if (argc < 2 || argc > 3 || count < 1) {
    std::fprintf(stderr, "usage: cuda_consumer STREAM [FRAMES]\n");
    return 2;
  }
  const framecast_option options[] = {{"device", "cuda"}, {"format", "gray"}};
  framecast_subscriber* camera = nullptr;
  check(framecast_subscribe(argv[1], options, 2, &camera));

  cudaStream_t stream = nullptr;
  unsigned long long* total = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMalloc(&total, sizeof *total));

  for (long i = 0; i < count; ++i) {
    framecast_frame* frame = nullptr;
    check(framecast_next(camera, -1, &frame));
    framecast_frame_info info{sizeof info};
    check(framecast_frame_get_info(frame, &info));
    const bool zero_copy = framecast_frame_zero_copy(frame);

    const auto* pixels = static_cast<const uint8_t*>(framecast_frame_device_data(frame));
    check(cudaMemsetAsync(total, 0, sizeof *total, stream));
    add_up<<<info.height, 32, 0, stream>>>(pixels, info.planes[0].stride, info.width, total);
    check(cudaGetLastError());
    // The kernel may not even have started. The lease lasts until it has finished.
    framecast_frame_release_after(frame, stream);

    unsigned long long sum = 0;
    check(cudaMemcpyAsync(&sum, total, sizeof sum, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    std::printf("frame %llu: mean %.3f, %s\n", static_cast<unsigned long long>(info.sequence),
                static_cast<double>(sum) / info.width / info.height, zero_copy ? "zero copy" : "uploaded");
  }
  framecast_close(camera);
  return 0;
}
