// A read-only mapping of a file that someone else may cut short.
#pragma once

#include <atomic>

#include "core/posix.hpp"

namespace fc {

// Reading past a file's new end raises SIGBUS, which would end every camera. Here it gives zeros, and
// damaged() says so.
class MappedFile {
 public:
  MappedFile(int fd, size_t bytes);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  // Only the thread that made this may read it, and a thread has one at a time.
  const uint8_t* data() const { return mapping_.data(); }
  size_t size() const { return mapping_.size(); }
  bool damaged() const { return damaged_; }

 private:
  static void install_handler();

  const Mapping mapping_;
  std::atomic<bool> damaged_{false};
};

}  // namespace fc
