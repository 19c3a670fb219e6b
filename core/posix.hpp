// Move-only owners of descriptors and mappings.
#pragma once

#include <poll.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

namespace fc {

// Throws std::system_error, whose text is "`what`: the error's description".
[[noreturn]] void throw_errno(const std::string& what, int error = errno);

std::string errno_text(int error);

class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(other.release()) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~UniqueFd() { reset(); }

  // Takes the result of the call named `what`, or throws if that failed.
  static UniqueFd checked(int fd, const char* what);

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1) noexcept;

 private:
  int fd_ = -1;
};

class Mapping {
 public:
  Mapping() = default;
  // As mmap; throws on failure.
  Mapping(size_t bytes, int protection, int flags, int fd = -1, int64_t offset = 0);
  Mapping(Mapping&& other) noexcept { *this = std::move(other); }
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  // Zeroed, page-aligned memory, already faulted in.
  static Mapping anonymous(size_t bytes);

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  uint8_t* data_ = nullptr;
  size_t size_ = 0;
};

// A flag that poll() can wait for. set() is safe in a signal handler.
class Event {
 public:
  Event();
  void set() const;
  bool clear() const;  // whether it was set
  bool wait_until(int64_t deadline_ns) const;
  int fd() const { return fd_.get(); }

 private:
  UniqueFd fd_;
};

// Gives /dev/null the place of a closed standard input, output or error, which the next file to be opened
// would otherwise take. Writing to it still fails.
void fill_standard_descriptors();

// Every slot of a ring and every subscription takes descriptors, so this takes all that the hard limit
// allows.
void raise_descriptor_limit() noexcept;

size_t round_up_to_page(size_t bytes);
size_t size_of_file(int fd);

// poll() for one descriptor, until a time on CLOCK_MONOTONIC. Returns its events, or 0 at the deadline.
int poll_until(int fd, int events, int64_t deadline_ns);

// The same for several. Returns false at the deadline.
bool poll_until(pollfd* fds, size_t count, int64_t deadline_ns);

}  // namespace fc
