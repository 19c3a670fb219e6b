// A GPU's primary context, and the memory and events in it that the hand-off needs.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/posix.hpp"

namespace fc {

// Any thread may call any method, and finds its current context unchanged. Failures throw Refusal.
class CudaDevice {
 public:
  // Each undoes its call when the last copy goes, which may wait for the GPU.
  using Memory = std::shared_ptr<uint8_t>;
  using Marker = std::shared_ptr<void>;  // an event
  struct Exported {
    Memory memory;
    UniqueFd fd;
  };

  // Devices stay open until the process ends, since frames may outlive main().
  static const CudaDevice& open(int ordinal);
  // That of the thread's current context, or else device 0.
  static const CudaDevice& current();

  int ordinal() const { return ordinal_; }
  // The same in every process, unlike the ordinal. 32 hexadecimal digits.
  const std::string& uuid() const { return uuid_; }
  bool integrated() const { return integrated_; }
  // Memory shared between processes comes in multiples of this. 0 unless this is a discrete GPU that can
  // share it.
  size_t share_unit() const { return share_unit_; }

  // Empty if the GPU is full.
  std::optional<Exported> create_shared(size_t bytes) const;
  Memory import_read_only(int fd, size_t bytes) const;
  // The GPU's address for `host`, which it keeps alive. Null if the driver will not register it.
  Memory register_read_only(const std::shared_ptr<const Mapping>& host) const;
  Memory allocate(size_t bytes) const;

  // These two return when the bytes are there, and wait for none of the caller's streams.
  void upload(uint8_t* to, const uint8_t* host, size_t bytes) const;
  void copy(uint8_t* to, const uint8_t* from, size_t bytes) const;

  // Stands for the work now queued on `stream`. Null if that is no stream of this context.
  Marker mark(void* stream) const;
  // Whether that work is now known to be done.
  bool wait_for(const Marker& marker) const;
  // Returns once no work that was queued before the call can still run.
  void wait_for_all() const;

 private:
  class Scope;
  explicit CudaDevice(int ordinal);
  Memory map(unsigned long long allocation, size_t bytes, int access) const;

  const int ordinal_;
  void* context_ = nullptr;
  void* stream_ = nullptr;
  std::string uuid_;
  bool integrated_ = false;
  size_t share_unit_ = 0;
};

}  // namespace fc
