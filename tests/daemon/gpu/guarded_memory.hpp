// Memory with two views: the GPU's, which is always open, and the CPU's, which really faults when it is shut.
#pragma once

#include <atomic>
#include <vector>

#include "core/posix.hpp"

namespace fc::test {

class GuardedMemory {
 public:
  // With `reads`, each page whose first touch after an open() is a read adds one to it.
  explicit GuardedMemory(size_t bytes, std::atomic<size_t>* reads = nullptr);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  uint8_t* cpu_view() const { return cpu_.data(); }
  uint8_t* gpu_view() const { return gpu_.data(); }

  // Where a device reaches the byte that the CPU has at `address`. It is the same if no guard has it.
  static uint8_t* device_view(const uint8_t* address);
  // A device has written the memory around `address`, so the CPU has none of it in its caches.
  static void written_by_device(const uint8_t* address);

  void open() { protect(nullptr, true); }
  // A touch prints `why`, a literal, and ends the process with SIGSEGV.
  void shut(const char* why) { protect(why, false); }
  // The same for a write. Memory whose reads are counted is shut altogether.
  void shut_for_writing(const char* why) { protect(why, reads_ == nullptr); }

 private:
  static void install_handler();
  static GuardedMemory* find(const uint8_t* address);
  void protect(const char* why, bool readable);
  void apply_protection();
  void fault(const uint8_t* address);

  Mapping cpu_, gpu_;
  std::atomic<size_t>* const reads_;
  std::vector<const uint8_t*> first_touch_;  // by page
  const char* shut_because_ = nullptr;
  bool readable_ = true;
};

}  // namespace fc::test
