// What is left of this process's limits. Newcomers get none of what running cameras and subscribers may need.
#pragma once

#include <sys/types.h>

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

// Keeps a descriptor back for the ZeroMQ connection that this process is about to make, until it has.
class ExpectedConnection {
 public:
  explicit ExpectedConnection(pid_t pid);
  ExpectedConnection(const ExpectedConnection&) = delete;
  ExpectedConnection& operator=(const ExpectedConnection&) = delete;
  ~ExpectedConnection();

  // Whether one was expected of that process. It then no longer is.
  static bool arrives_from(pid_t pid) noexcept;

 private:
  const pid_t pid_;
  DescriptorPromise promise_;
};

long descriptor_limit() noexcept;
// Those that are not open, promised or reserved. Negative once the reserve is in use.
long descriptors_to_spare() noexcept;
// Whether that is at least `count`. Far from the limit, this takes the same time however many are open.
bool can_spare_descriptors(long count) noexcept;

// Whether a ZeroMQ connection that has just been accepted can stay. It may use a part of each reserve.
bool has_room_for_connection(int socket) noexcept;

// RLIMIT_AS, if there is one.
std::optional<size_t> address_space_limit() noexcept;
// What rings may take of it. The rest is for the heap, since libzmq aborts when malloc fails.
size_t address_space_to_spare() noexcept;

}  // namespace fc
