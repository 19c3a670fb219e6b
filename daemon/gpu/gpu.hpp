// Every CUDA call that the daemon makes. Tests put a model of Jetson's rules behind this.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "daemon/gpu/traffic.hpp"
#include "ipc/cuda/device.hpp"
#include "kernels/develop.hpp"
#include "kernels/job.hpp"

namespace fc {

struct GpuInfo {
  std::string name;
  int sm = 0;                                   // 62 for compute capability 6.2
  int driver_version = 0, runtime_version = 0;  // 10020 for CUDA 10.2
  size_t total_bytes = 0;
  bool integrated = false;
  bool managed_memory = false;
  bool concurrent_managed_access = false;
  bool host_register = false;
  size_t share_unit = 0;      // of share_on_card(); 0 if this GPU has no such memory
  std::string uuid;           // known if it has
  std::string share_failure;  // why it has none, if its attributes say that it has
};

class GpuError : public std::runtime_error {
 public:
  explicit GpuError(const std::string& message, bool sticky = false)
      : std::runtime_error(message), sticky_(sticky) {}
  // The context is lost for the life of the process, and no result of it can be trusted.
  bool sticky() const { return sticky_; }

 private:
  bool sticky_;
};

inline bool is_sticky(const std::exception& error) {
  const auto* gpu_error = dynamic_cast<const GpuError*>(&error);
  return gpu_error && gpu_error->sticky();
}

// The two parts of the time from queueing a frame's work to seeing it done.
struct GpuTimes {
  int64_t work_ns;  // the GPU's own, for kernels and copies
  int64_t wait_ns;  // the rest: mostly other processes' turns on the GPU
};

enum class MemoryKind {
  kManaged,  // created attached to the host
  kPinned,
};

// Methods throw GpuError. Any thread may call them; each call selects this GPU first.
class Gpu {
 public:
  // Each of these handles undoes its call when the last copy goes, which must be before the Gpu does.
  using Stream = std::shared_ptr<void>;  // non-blocking; drained before it is destroyed
  using Memory = std::shared_ptr<uint8_t>;
  using Stopwatch = std::shared_ptr<void>;
  enum class Owner { kHost, kStream };
  enum class Priority { kHigh, kLow };

  // A decoder in hardware, for one thread. It must go before the Gpu does.
  class JpegEngine {
   public:
    virtual ~JpegEngine() = default;
    // Queues the decoding of a baseline JPEG into planes of its own sampling, at the GPU's addresses. Returns
    // false if it refuses. It reports no corruption, but writes zeros for blocks that the data never reached.
    virtual bool queue(const Stream& stream, const uint8_t* jpeg, size_t length, const Image& to) = 0;
  };

  virtual ~Gpu() = default;

  virtual const GpuInfo& info() const = 0;
  virtual Stream create_stream(Priority priority) = 0;
  virtual Memory allocate(MemoryKind kind, size_t bytes) = 0;
  // The GPU's own memory, which the CPU cannot address.
  virtual Memory allocate_on_card(size_t bytes) = 0;
  // The same, with a descriptor by which other processes map it. Empty if the card is full.
  virtual std::optional<CudaDevice::Exported> share_on_card(size_t bytes) = 0;
  // The GPU's address for pinned memory, which may differ from the host's.
  virtual uint8_t* device_address(uint8_t* pinned) = 0;
  // Pins ordinary memory. The result is the GPU's address for it.
  virtual Memory register_host(uint8_t* host, size_t bytes) = 0;

  // These four are queued on the stream. An attach covers a whole managed allocation.
  virtual void attach(const Stream& stream, uint8_t* managed, Owner owner) = 0;
  // Between the GPU's addresses of two pictures of one format and size. The CPU reads neither.
  virtual void copy(const Stream& stream, const ConstImage& from, const Image& to) = 0;
  virtual void launch(const Stream& stream, const Job& job) = 0;
  virtual void develop(const Stream& stream, const DevelopJob& job) = 0;

  // Null unless the GPU has one, and its library is installed.
  virtual std::unique_ptr<JpegEngine> open_jpeg_engine() { return nullptr; }

  // start() and stop() are queued as well. Once the stream is synchronised, the stopwatch has the GPU's time
  // for the work between them.
  virtual Stopwatch create_stopwatch() = 0;
  virtual void start(const Stream& stream, const Stopwatch& stopwatch) = 0;
  virtual void stop(const Stream& stream, const Stopwatch& stopwatch) = 0;
  virtual int64_t elapsed_ns(const Stopwatch& stopwatch) = 0;

  // Whether synchronize() would return at once. It does not stand in for that.
  virtual bool finished(const Stream& stream) = 0;
  virtual void synchronize(const Stream& stream) = 0;

  Traffic& traffic() { return traffic_; }

 private:
  Traffic traffic_;
};

// The real one. Throws GpuError, saying why there is none.
std::unique_ptr<Gpu> open_cuda_gpu(int index);

}  // namespace fc
