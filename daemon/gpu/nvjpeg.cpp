#include "daemon/gpu/nvjpeg.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

namespace fc {
namespace {

// These follow nvjpeg.h. Each call returns 0 for success.
constexpr int kHardwareBackend = 3, kOutputYuv = 1, kMostComponents = 4;

struct NvjpegImage {
  uint8_t* channel[kMostComponents];
  size_t pitch[kMostComponents];
};

struct NvjpegCalls {
  int (*create)(int backend, void* device_allocator, void* pinned_allocator, unsigned flags, void** handle);
  int (*destroy)(void* handle);
  int (*create_state)(void* handle, void** state);
  int (*destroy_state)(void* state);
  int (*initialize)(void* handle, void* state, int batch_size, int cpu_threads, int output_format);
  int (*decode)(void* handle, void* state, const uint8_t* const* data, const size_t* lengths, NvjpegImage* to,
                cudaStream_t stream);
};

std::optional<NvjpegCalls> load_nvjpeg() {
  // From CUDA 11 on, the library's major version is the toolkit's. Before that it has no hardware back end.
  const std::string name = "libnvjpeg.so." + std::to_string(CUDART_VERSION / 1000);
  void* library = ::dlopen(name.c_str(), RTLD_NOW);
  if (!library) return std::nullopt;
  const auto find = [&](const char* symbol, auto& call) {
    call = reinterpret_cast<std::remove_reference_t<decltype(call)>>(::dlsym(library, symbol));
    return call != nullptr;
  };
  NvjpegCalls calls{};
  const bool has_all = find("nvjpegCreateEx", calls.create) && find("nvjpegDestroy", calls.destroy) &&
                       find("nvjpegJpegStateCreate", calls.create_state) &&
                       find("nvjpegJpegStateDestroy", calls.destroy_state) &&
                       find("nvjpegDecodeBatchedInitialize", calls.initialize) &&
                       find("nvjpegDecodeBatched", calls.decode);
  return has_all ? std::optional(calls) : std::nullopt;
}

using NvjpegObject = std::unique_ptr<void, int (*)(void*)>;

class NvjpegEngine final : public Gpu::JpegEngine {
 public:
  NvjpegEngine(const NvjpegCalls& calls, void* handle, NvjpegObject state)
      : calls_(calls), handle_(handle), state_(std::move(state)) {}

  bool queue(const Gpu::Stream& stream, const uint8_t* jpeg, size_t length, const Image& to) override {
    NvjpegImage image{{to.plane[0], to.plane[1], to.plane[2]}, {to.stride[0], to.stride[1], to.stride[2]}};
    return calls_.decode(handle_, state_.get(), &jpeg, &length, &image,
                         static_cast<cudaStream_t>(stream.get())) == 0;
  }

 private:
  const NvjpegCalls& calls_;
  void* const handle_;
  const NvjpegObject state_;
};

class LoadedNvjpeg final : public Nvjpeg {
 public:
  LoadedNvjpeg(const NvjpegCalls& calls, void* handle) : calls_(calls), handle_(handle, calls.destroy) {}

  std::unique_ptr<Gpu::JpegEngine> make_engine() const override {
    void* state = nullptr;
    if (calls_.create_state(handle_.get(), &state) != 0) return nullptr;
    NvjpegObject owner(state, calls_.destroy_state);
    if (calls_.initialize(handle_.get(), state, /*batch_size=*/1, /*cpu_threads=*/1, kOutputYuv) != 0)
      return nullptr;
    return std::make_unique<NvjpegEngine>(calls_, handle_.get(), std::move(owner));
  }

 private:
  const NvjpegCalls calls_;
  const NvjpegObject handle_;
};

}  // namespace

std::unique_ptr<Nvjpeg> Nvjpeg::open() {
  const std::optional<NvjpegCalls> calls = load_nvjpeg();
  void* handle = nullptr;
  if (!calls || calls->create(kHardwareBackend, nullptr, nullptr, 0, &handle) != 0) return nullptr;
  return std::make_unique<LoadedNvjpeg>(*calls, handle);
}

}  // namespace fc
