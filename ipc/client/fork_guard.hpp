// Keeps a forked child from touching, or prolonging, its parent's leases.
#pragma once

#include <mutex>

#include "core/posix.hpp"

namespace fc {

// Remembers the process that made an object. A child must leave an inherited one alone, destructor included.
class ForkStamp {
 public:
  ForkStamp();
  bool inherited() const;

 private:
  unsigned generation_;
};

// A lock for short work on what the whole process shares. fork() waits for it, so a child never finds it
// taken.
[[nodiscard]] std::unique_lock<std::mutex> hold_off_forks();

// A Unix stream socket that every forked child closes at once. Its hang-up frees leases, so it must not wait
// for the children too.
class UnsharedSocket {
 public:
  UnsharedSocket();
  // Takes over a socket of any type.
  explicit UnsharedSocket(UniqueFd socket);
  UnsharedSocket(const UnsharedSocket&) = delete;
  UnsharedSocket& operator=(const UnsharedSocket&) = delete;
  ~UnsharedSocket();

  int get() const { return fd_.get(); }

 private:
  UniqueFd fd_;
};

}  // namespace fc
