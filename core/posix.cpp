#include "core/posix.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "core/time.hpp"

namespace fc {

void throw_errno(const std::string& what, int error) {
  throw std::system_error(error, std::generic_category(), what);
}

std::string errno_text(int error) { return std::generic_category().message(error); }

UniqueFd UniqueFd::checked(int fd, const char* what) {
  const int error = errno;
  if (fd < 0) throw_errno(what, error);
  return UniqueFd(fd);
}

void UniqueFd::reset(int fd) noexcept {
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
}

Mapping::Mapping(size_t bytes, int protection, int flags, int fd, int64_t offset) : size_(bytes) {
  void* address = ::mmap(nullptr, bytes, protection, flags, fd, offset);
  const int error = errno;
  if (address == MAP_FAILED) throw_errno("cannot map " + std::to_string(bytes) + " bytes", error);
  data_ = static_cast<uint8_t*>(address);
}

Mapping::~Mapping() {
  if (data_) ::munmap(data_, size_);
}

Mapping Mapping::anonymous(size_t bytes) {
  return {bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE};
}

Event::Event() : fd_(UniqueFd::checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")) {}

void Event::set() const { ::eventfd_write(fd(), 1); }

bool Event::clear() const {
  eventfd_t count = 0;
  return ::eventfd_read(fd(), &count) == 0;
}

bool Event::wait_until(int64_t deadline_ns) const { return poll_until(fd(), POLLIN, deadline_ns) != 0; }

void fill_standard_descriptors() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(standard, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);  // which takes the lowest free number
  }
}

void raise_descriptor_limit() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

size_t round_up_to_page(size_t bytes) {
  const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

size_t size_of_file(int fd) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) throw_errno("fstat");
  return status.st_size;
}

int poll_until(int fd, int events, int64_t deadline_ns) {
  pollfd entry{fd, static_cast<short>(events), 0};
  return poll_until(&entry, 1, deadline_ns) ? entry.revents : 0;
}

bool poll_until(pollfd* fds, size_t count, int64_t deadline_ns) {
  for (;;) {
    const timespec left = to_timespec(std::max<int64_t>(0, deadline_ns - now_ns()));
    const int ready = ::ppoll(fds, count, deadline_ns == kNever ? nullptr : &left, nullptr);
    if (ready >= 0) return ready > 0;
    if (errno != EINTR) throw_errno("poll");
  }
}

}  // namespace fc
