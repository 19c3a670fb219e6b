// A read-only mapping of a file that someone else may cut short.
#pragma once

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

  // Any thread may read it.
  const uint8_t* data() const { return mapping_.data(); }
  size_t size() const { return mapping_.size(); }
  bool damaged() const;

  struct Watch;

 private:
  const Mapping mapping_;
  Watch& watch_;
};

}  // namespace fc
