// A CUDA subscriber that tests steer: one command a line, and replies as probe.cpp gives them. Kernels
// compare each frame with NAME.rgba, the clip of its stream. tests/e2e/test_cuda.py wraps the commands.
#include <framecast/framecast.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int64_t kPatienceNs = 60'000'000'000;

struct Flags {
  unsigned wrong;
  unsigned gate_shut;
};

// Goes over the frame again and again while the gate is shut, and once more after that.
__global__ void compare(const volatile uint32_t* frame, unsigned stride, const uint32_t* expected,
                        unsigned width, unsigned height, volatile Flags* flags) {
  const long long give_up = clock64() + kPatienceNs;  // so that a test that dies leaves no kernel running
  bool wrong = false;
  for (bool again = true; again;) {
    again = __syncthreads_or(threadIdx.x == 0 && flags->gate_shut != 0 && clock64() < give_up);
    for (unsigned y = blockIdx.x; y < height; y += gridDim.x) {
      for (unsigned x = threadIdx.x; x < width; x += blockDim.x)
        wrong |= frame[y * stride + x] != expected[y * width + x];
    }
  }
  if (wrong) flags->wrong = 1;
}

void fail(const char* message) {
  std::fprintf(stderr, "cuda_probe: %s\n", message);
  ::_exit(1);
}

void check(cudaError_t error) {
  if (error != cudaSuccess) fail(cudaGetErrorString(error));
}

void check(framecast_result result) {
  if (result != FRAMECAST_OK) fail(result == FRAMECAST_TIMEOUT ? "no frame came" : framecast_error_message());
}

framecast_frame_info info_of(const framecast_frame* frame) {
  framecast_frame_info info{sizeof info};
  check(framecast_frame_get_info(frame, &info));
  return info;
}

std::string field(const char* key, uint64_t value, const char* end = ", ") {
  return std::string("\"") + key + "\": " + std::to_string(value) + end;
}

class Reader {
 public:
  Reader(framecast_subscriber* subscriber, const std::string& name) : subscriber_(subscriber) {
    std::ostringstream bytes;
    bytes << std::ifstream(name + ".rgba", std::ios::binary).rdbuf();
    clip_bytes_ = bytes.str().size();
    check(cudaMalloc(&clip_, clip_bytes_));
    check(cudaMemcpy(clip_, bytes.str().data(), clip_bytes_, cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
    check(cudaHostAlloc(&flags_, sizeof(Flags), cudaHostAllocMapped));
    for (cudaStream_t* stream : {&stream_, &idle_stream_})
      check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  }

  framecast_subscriber* subscriber() const { return subscriber_; }

  framecast_frame* next() const {
    framecast_frame* frame = nullptr;
    check(framecast_next(subscriber_, kPatienceNs, &frame));
    return frame;
  }

  // Queues the comparison and drops the frame. `early` names the wrong stream, which leaves it unprotected.
  void start(framecast_frame* frame, const std::string& release, bool gate_shut) const {
    const framecast_frame_info info = info_of(frame);
    const size_t pixels = size_t{info.width} * info.height;
    *flags_ = {0, gate_shut};
    compare<<<32, 256, 0, stream_>>>(
        static_cast<const uint32_t*>(framecast_frame_device_data(frame)), info.planes[0].stride / 4,
        clip_ + info.driver_sequence % (clip_bytes_ / 4 / pixels) * pixels, info.width, info.height, flags_);
    check(cudaGetLastError());
    if (release == "plain") return framecast_frame_release(frame);
    if (release == "shared") {  // the last reference to go knows nothing of the kernel
      framecast_frame_retain(frame);
      framecast_frame_release_after(frame, stream_);
    }
    framecast_frame_release_after(frame, release == "after" ? stream_ : idle_stream_);
  }

  void open_gate() const { static_cast<volatile Flags*>(flags_)->gate_shut = 0; }

  // Whether the kernel saw a wrong byte.
  unsigned finish() const {
    open_gate();
    check(cudaStreamSynchronize(stream_));
    return flags_->wrong;
  }

  std::string watch(uint64_t count, const std::string& release, const std::atomic<bool>& stop) const {
    uint64_t frames = 0, wrong = 0, skipped = 0, miscounted = 0, dropped = 0, zero_copy = 0, on_host = 0;
    framecast_frame_info last{};
    for (; frames < count && !stop; ++frames) {
      framecast_frame* frame = next();
      const framecast_frame_info info = info_of(frame);
      zero_copy += framecast_frame_zero_copy(frame);
      on_host += framecast_frame_data(frame) != nullptr;
      start(frame, release, false);
      wrong += finish();
      if (info.epoch == last.epoch) {
        skipped += info.skipped;
        miscounted += info.sequence != last.sequence + 1 + info.skipped;
        dropped += info.driver_sequence - last.driver_sequence - 1 - info.skipped;
      }
      last = info;
    }
    return "{" + field("frames", frames) + field("wrong", wrong) + field("skipped", skipped) +
           field("miscounted", miscounted) + field("dropped", dropped) + field("zero_copy", zero_copy) +
           field("on_host", on_host, "}");
  }

 private:
  framecast_subscriber* subscriber_;
  uint32_t* clip_ = nullptr;
  size_t clip_bytes_ = 0;
  Flags* flags_ = nullptr;
  cudaStream_t stream_ = nullptr, idle_stream_ = nullptr;
};

std::vector<Reader> readers;
framecast_frame* kept = nullptr;

// STREAM [KEY VALUE]...
std::string subscribe(const std::vector<std::string>& words) {
  std::vector<framecast_option> options{{"device", "cuda"}};
  for (size_t i = 2; i + 1 < words.size(); i += 2)
    options.push_back({words[i].c_str(), words[i + 1].c_str()});
  framecast_subscriber* subscriber = nullptr;
  check(framecast_subscribe(words[1].c_str(), options.data(), options.size(), &subscriber));
  readers.emplace_back(subscriber, words[1]);
  return "null";
}

// Every stream at once, each in a thread. With a count of 0, until the next line comes.
std::string watch(uint64_t count, const std::string& release) {
  std::vector<std::string> results(readers.size());
  std::vector<std::thread> threads;
  std::atomic<bool> stop{false};
  for (size_t i = 0; i < readers.size(); ++i)
    threads.emplace_back(
        [&, i] { results[i] = readers[i].watch(count ? count : UINT64_MAX, release, stop); });
  std::string line;
  if (count == 0) std::getline(std::cin, line);
  stop = count == 0;
  for (std::thread& thread : threads) thread.join();
  std::string list;
  for (const std::string& result : results) list += (list.empty() ? "[" : ", ") + result;
  return list + "]";
}

// 0 if a child finds the kept frame void, and a new CUDA subscription refused.
int fork_and_try() {
  const pid_t child = ::fork();
  if (child == 0) {
    const framecast_option option{"device", "cuda"};
    framecast_subscriber* subscriber = nullptr;
    const bool refused = framecast_subscribe("cam", &option, 1, &subscriber) == FRAMECAST_ERROR_CUDA;
    const bool is_void = framecast_frame_device_data(kept) == nullptr;
    framecast_frame_release(kept);
    ::_exit(refused && is_void ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

std::string run(const std::vector<std::string>& words) {
  const std::string& command = words[0];
  if (command == "subscribe") return subscribe(words);
  if (command == "watch") return watch(std::stoull(words[1]), words[2]);
  const Reader& reader = readers.at(0);
  if (command == "finish") return std::to_string(reader.finish());
  if (command == "fork") return std::to_string(fork_and_try());
  if (command == "next") {
    framecast_frame* frame = nullptr;
    const int result = framecast_next(reader.subscriber(), std::stoll(words[1]) * 1'000'000, &frame);
    framecast_frame_release(frame);
    return std::to_string(result);
  }
  if (command == "poll") {
    pollfd entry{framecast_fd(reader.subscriber()), POLLIN, 0};
    return std::to_string(::poll(&entry, 1, std::stoi(words[1])));
  }
  if (command == "free") {
    size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total));
    return std::to_string(free);
  }
  if (command == "keep") {
    kept = reader.next();
  } else if (command == "copy") {
    framecast_frame* original = kept;
    check(framecast_frame_copy(original, &kept));
    framecast_frame_release(original);
  } else if (command == "read") {
    reader.start(kept, words[1], true);
  } else if (command == "scribble") {
    void* pixels = const_cast<void*>(framecast_frame_device_data(kept));
    return std::to_string(cudaMemset(pixels, 0, 4096) != cudaSuccess ||
                          cudaDeviceSynchronize() != cudaSuccess);
  } else if (command == "close") {
    framecast_close(reader.subscriber());
  } else if (command == "exit") {
    std::thread([reader] {
      ::usleep(300'000);
      reader.open_gate();
    }).detach();
    std::exit(0);
  } else {
    fail("unknown command");
  }
  return "null";
}

}  // namespace

int main() {
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<std::string> words;
    std::istringstream text(line);
    for (std::string word; text >> word;) words.push_back(word);
    const std::string result = run(words);
    std::cout << "{\"result\": " << result << "}" << std::endl;
  }
  return 0;
}
