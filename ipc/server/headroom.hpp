// What is left of this process's limits. Newcomers get none of what running cameras and subscribers may need.
#pragma once

#include <cstddef>
#include <optional>

namespace fc {

// Kept from new subscribers: for opening cameras, and for connections, which may use half.
constexpr long kReservedDescriptors = 32;

// Descriptors that are not open yet, but must be there when their owner needs them.
class DescriptorPromise {
 public:
  DescriptorPromise() = default;
  DescriptorPromise(const DescriptorPromise&) = delete;
  DescriptorPromise& operator=(const DescriptorPromise&) = delete;
  ~DescriptorPromise() { set(0); }

  void set(long count) noexcept;
  // The same, unless there are too few to spare. Two threads are never promised the same ones.
  bool try_set(long count);

 private:
  long count_ = 0;
};

long descriptor_limit() noexcept;
// Those that are not open, promised or reserved. Negative once the reserve is in use.
long descriptors_to_spare() noexcept;

// Whether a ZeroMQ connection that has just been accepted can stay. It may use a part of each reserve.
bool has_room_for_connection() noexcept;

// RLIMIT_AS, if there is one.
std::optional<size_t> address_space_limit() noexcept;
// What rings may take of it. The rest is for the heap, since libzmq aborts when malloc fails.
size_t address_space_to_spare() noexcept;

}  // namespace fc
