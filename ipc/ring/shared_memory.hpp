// Sealed memory files that the daemon maps and passes to subscribers.
#pragma once

#include <memory>

#include "core/posix.hpp"

namespace fc {

using SharedFd = std::shared_ptr<const UniqueFd>;

// Zeroed memory whose size no process can change.
class SharedMemory {
 public:
  enum class Peers { kRead, kWrite };
  enum class Pages { kCommitted, kSparse };

  SharedMemory() = default;
  SharedMemory(const char* name, size_t bytes, Peers peers, Pages pages);

  uint8_t* data() const { return mapping_.data(); }
  size_t size() const { return mapping_.size(); }
  const SharedFd& fd() const { return fd_; }

 private:
  Mapping mapping_;
  SharedFd fd_;
};

}  // namespace fc
