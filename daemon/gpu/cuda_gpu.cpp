// The Gpu interface on the CUDA runtime.
#include <cuda_runtime_api.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <mutex>

#include "core/text.hpp"
#include "daemon/gpu/gpu.hpp"
#include "daemon/gpu/nvjpeg.hpp"
#include "ipc/refusal.hpp"
#include "kernels/cuda/convert.hpp"
#include "kernels/cuda/copy.hpp"

namespace fc {
namespace {

bool is_sticky(cudaError_t error) {
  switch (error) {
    case cudaErrorAssert:
    case cudaErrorECCUncorrectable:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case cudaErrorUnknown:
      return true;
    default:
      return false;
  }
}

std::string describe_cuda_error(cudaError_t error, const std::string& call) {
  cudaGetLastError();  // or the next launch would report it again
  return call + ": " + cudaGetErrorString(error);
}

void check_cuda(cudaError_t error, const char* call) {
  if (error != cudaSuccess) throw GpuError(describe_cuda_error(error, call), is_sticky(error));
}

// A lost context also fails the next frame, and is noticed there.
template <class Call>
auto by_driver(const Call& call) {
  try {
    return call();
  } catch (const Refusal& refusal) {
    throw GpuError(refusal.what());
  }
}

cudaStream_t raw_stream(const Gpu::Stream& stream) { return static_cast<cudaStream_t>(stream.get()); }

bool is_on_card(const void* address) {
  cudaPointerAttributes memory{};
  return cudaPointerGetAttributes(&memory, address) == cudaSuccess && memory.type == cudaMemoryTypeDevice;
}

cudaError_t copy_by_engine(const cuda::RowCopy& copy, cudaStream_t stream) {
  const bool unpadded = copy.from_stride == copy.row_bytes && copy.to_stride == copy.row_bytes;
  if (unpadded)
    return cudaMemcpyAsync(copy.to, copy.from, copy.row_bytes * copy.rows, cudaMemcpyDefault, stream);
  return cudaMemcpy2DAsync(copy.to, copy.to_stride, copy.from, copy.from_stride, copy.row_bytes, copy.rows,
                           cudaMemcpyDefault, stream);
}

struct EventPair {
  std::shared_ptr<CUevent_st> start, stop;
};

const EventPair& events_of(const Gpu::Stopwatch& stopwatch) {
  return *static_cast<const EventPair*>(stopwatch.get());
}

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int index) : index_(index) {
    select();
    // Whether a wait spins differs by platform unless it is set. The converter decides when to spin.
    check_cuda(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost), "cudaSetDeviceFlags");
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
    info_.name = properties.name;
    info_.sm = properties.major * 10 + properties.minor;
    info_.total_bytes = properties.totalGlobalMem;
    info_.integrated = has(cudaDevAttrIntegrated);
    info_.managed_memory = has(cudaDevAttrManagedMemory);
    info_.concurrent_managed_access = has(cudaDevAttrConcurrentManagedAccess);
    info_.host_register = has(cudaDevAttrHostRegisterSupported);
    check_cuda(cudaDriverGetVersion(&info_.driver_version), "cudaDriverGetVersion");
    check_cuda(cudaRuntimeGetVersion(&info_.runtime_version), "cudaRuntimeGetVersion");
    // Whether memory can be shared is for the device's attributes to say, on an integrated GPU too.
    const CudaDevice& device = *by_driver([&] { return &CudaDevice::open(index); });
    info_.share_unit = device.share_unit();
    info_.uuid = device.uuid();
    if (info_.integrated && info_.share_unit != 0) try_sharing(device);
  }

  const GpuInfo& info() const override { return info_; }

  Stream create_stream(Priority priority) override {
    select();
    cudaStream_t stream = nullptr;
    int least = 0, greatest = 0;
    check_cuda(cudaDeviceGetStreamPriorityRange(&least, &greatest), "cudaDeviceGetStreamPriorityRange");
    check_cuda(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                            priority == Priority::kHigh ? greatest : least),
               "cudaStreamCreate");
    return {stream, [this](cudaStream_t owned) {
              undo(cudaStreamSynchronize, owned, "cudaStreamSynchronize");
              undo(cudaStreamDestroy, owned, "cudaStreamDestroy");
            }};
  }

  Memory allocate(MemoryKind kind, size_t bytes) override {
    select();
    void* address = nullptr;
    const std::string size = " of " + format_bytes(bytes);
    if (kind == MemoryKind::kManaged) {
      check_cuda(cudaMallocManaged(&address, bytes, cudaMemAttachHost), ("cudaMallocManaged" + size).c_str());
      return {static_cast<uint8_t*>(address), [this](void* owned) { undo(cudaFree, owned, "cudaFree"); }};
    }
    check_cuda(cudaHostAlloc(&address, bytes, cudaHostAllocMapped), ("cudaHostAlloc" + size).c_str());
    return {static_cast<uint8_t*>(address),
            [this](void* owned) { undo(cudaFreeHost, owned, "cudaFreeHost"); }};
  }

  Memory allocate_on_card(size_t bytes) override {
    select();
    void* address = nullptr;
    check_cuda(cudaMalloc(&address, bytes), ("cudaMalloc of " + format_bytes(bytes)).c_str());
    return {static_cast<uint8_t*>(address), [this](void* owned) { undo(cudaFree, owned, "cudaFree"); }};
  }

  std::optional<CudaDevice::Exported> share_on_card(size_t bytes) override {
    return by_driver([&] { return CudaDevice::open(index_).create_shared(bytes); });
  }

  uint8_t* device_address(uint8_t* pinned) override {
    select();
    void* address = nullptr;
    check_cuda(cudaHostGetDevicePointer(&address, pinned, 0), "cudaHostGetDevicePointer");
    return static_cast<uint8_t*>(address);
  }

  Memory register_host(uint8_t* host, size_t bytes) override {
    select();
    const cudaError_t error = cudaHostRegister(host, bytes, cudaHostRegisterMapped);
    // A camera driver's memory may fail in any way. A lost context would fail the next frame too.
    if (error != cudaSuccess) {
      throw GpuError(describe_cuda_error(error, "cudaHostRegister of " + format_bytes(bytes)),
                     is_sticky(error) && error != cudaErrorUnknown);
    }
    const Memory registration(host,
                              [this](void* owned) { undo(cudaHostUnregister, owned, "cudaHostUnregister"); });
    return {registration, device_address(host)};
  }

  void attach(const Stream& stream, uint8_t* managed, Owner owner) override {
    select();
    const unsigned flags = owner == Owner::kHost ? cudaMemAttachHost : cudaMemAttachSingle;
    check_cuda(cudaStreamAttachMemAsync(raw_stream(stream), managed, 0, flags), "cudaStreamAttachMemAsync");
  }

  void copy(const Stream& stream, const ConstImage& from, const Image& to) override {
    select();
    const bool has_copy_engine = is_on_card(to.plane[0]) || is_on_card(from.plane[0]);
    for (int p = 0; p < info_of(from.format).plane_count; ++p) {
      const cuda::RowCopy rows{from.plane[p],
                               to.plane[p],
                               from.stride[p],
                               to.stride[p],
                               row_bytes(from.format, p, from.size.width),
                               static_cast<size_t>(row_count(from.format, p, from.size.height))};
      check_cuda(
          has_copy_engine ? copy_by_engine(rows, raw_stream(stream)) : cuda::copy(rows, raw_stream(stream)),
          "copying a picture");
    }
  }

  void launch(const Stream& stream, const Job& job) override {
    select();
    check_cuda(cuda::convert(job, raw_stream(stream)), "launching the conversion");
  }

  void develop(const Stream& stream, const DevelopJob& job) override {
    select();
    check_cuda(cuda::develop(job, raw_stream(stream)), "launching the development");
  }

  std::unique_ptr<JpegEngine> open_jpeg_engine() override {
    select();
    std::call_once(nvjpeg_opened_, [this] { nvjpeg_ = Nvjpeg::open(); });
    return nvjpeg_ ? nvjpeg_->make_engine() : nullptr;
  }

  Stopwatch create_stopwatch() override {
    auto events = std::make_shared<EventPair>();
    events->start = create_event();
    events->stop = create_event();
    return events;
  }

  void start(const Stream& stream, const Stopwatch& stopwatch) override {
    select();
    // After a copy, the event would be stamped at once, and the wait for other processes would count as work.
    check_cuda(cuda::await_turn(raw_stream(stream)), "launching a kernel");
    check_cuda(cudaEventRecord(events_of(stopwatch).start.get(), raw_stream(stream)), "cudaEventRecord");
  }

  void stop(const Stream& stream, const Stopwatch& stopwatch) override {
    select();
    check_cuda(cudaEventRecord(events_of(stopwatch).stop.get(), raw_stream(stream)), "cudaEventRecord");
  }

  int64_t elapsed_ns(const Stopwatch& stopwatch) override {
    select();
    const EventPair& events = events_of(stopwatch);
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, events.start.get(), events.stop.get()),
               "cudaEventElapsedTime");
    return static_cast<int64_t>(static_cast<double>(milliseconds) * kMillisecond);
  }

  bool finished(const Stream& stream) override {
    select();
    // Any error shows again in synchronize().
    return cudaStreamQuery(raw_stream(stream)) != cudaErrorNotReady;
  }

  void synchronize(const Stream& stream) override {
    select();
    // Whatever the error, the GPU may still be using the memory.
    const cudaError_t error = cudaStreamSynchronize(raw_stream(stream));
    if (error != cudaSuccess) throw GpuError(describe_cuda_error(error, "cudaStreamSynchronize"), true);
  }

 private:
  // A thread that has selected nothing would make a context on GPU 0.
  void select() const { check_cuda(cudaSetDevice(index_), "cudaSetDevice"); }

  // Nothing has shown that a Jetson does what its attributes say. Without it, subscribers read the host's
  // ring.
  void try_sharing(const CudaDevice& device) {
    try {
      device.create_shared(info_.share_unit);
    } catch (const Refusal& refusal) {
      info_.share_unit = 0;
      info_.share_failure = refusal.what();
    }
  }

  std::shared_ptr<CUevent_st> create_event() {
    select();
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreate(&event), "cudaEventCreate");
    return {event, [this](cudaEvent_t owned) { undo(cudaEventDestroy, owned, "cudaEventDestroy"); }};
  }

  bool has(cudaDeviceAttr attribute) const {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, attribute, index_), "cudaDeviceGetAttribute");
    return value != 0;
  }

  template <class Handle>
  void undo(cudaError_t (*call)(Handle), Handle handle, const char* name) const {
    cudaSetDevice(index_);
    const cudaError_t error = call(handle);
    if (error != cudaSuccess) spdlog::warn("{}", describe_cuda_error(error, name));
  }

  const int index_;
  GpuInfo info_;
  std::once_flag nvjpeg_opened_;
  std::unique_ptr<Nvjpeg> nvjpeg_;
};

}  // namespace

std::unique_ptr<Gpu> open_cuda_gpu(int index) {
  // Loads every kernel with the context, and not when a camera's first frame needs it.
  ::setenv("CUDA_MODULE_LOADING", "EAGER", 0);
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) throw GpuError("no NVIDIA driver is installed");
  check_cuda(error, "cudaGetDeviceCount");
  if (index >= count) {
    throw GpuError("there is no GPU " + std::to_string(index) + " among the " + std::to_string(count) +
                   " here; change gpu, which counts from 0");
  }
  return std::make_unique<CudaGpu>(index);
}

}  // namespace fc
