#include "ipc/server/headroom.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "core/posix.hpp"

namespace fc {
namespace {

constexpr size_t kReservedAddressSpace = size_t{32} << 20;

std::atomic<long> promised_descriptors{0};

// Either count takes a descriptor. When none is left, nothing is to spare.
long open_descriptors() {
  DIR* const dir = ::opendir("/proc/self/fd");
  if (!dir) return descriptor_limit();
  long count = -3;  // ".", ".." and `dir` itself
  while (::readdir(dir)) ++count;
  ::closedir(dir);
  return count;
}

size_t address_space_left() {
  const std::optional<size_t> limit = address_space_limit();
  if (!limit) return SIZE_MAX;
  const UniqueFd file(::open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
  char pages[32] = {};
  if (!file || ::read(file.get(), pages, sizeof pages - 1) <= 0) return 0;
  return *limit - std::min<size_t>(*limit, std::strtoull(pages, nullptr, 10) * round_up_to_page(1));
}

bool listens_for_handles(int listener) {
  constexpr std::string_view kName = "/frames";
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;  // the path keeps its terminator
  if (::getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size) != 0) return false;
  const std::string_view path = address.sun_path;
  return address.sun_family == AF_UNIX && path.size() >= kName.size() &&
         path.substr(path.size() - kName.size()) == kName;
}

int accept_if_room(int listener, sockaddr* address, socklen_t* size, int flags) {
  const bool for_handles = listens_for_handles(listener);
  const auto socket = static_cast<int>(::syscall(SYS_accept4, listener, address, size, flags));
  if (!for_handles) return socket;
  if (socket < 0) {
    ::usleep(1000);  // the listener is still readable, so libzmq comes straight back
  } else if (descriptors_to_spare() >= -kReservedDescriptors / 4 &&
             address_space_left() >= kReservedAddressSpace / 2) {
    return socket;
  } else {
    ::close(socket);  // a ZeroMQ client tries again by itself
  }
  errno = ECONNABORTED;
  return -1;
}

}  // namespace

void DescriptorPromise::set(long count) noexcept {
  promised_descriptors += count - std::exchange(count_, count);
}

long descriptor_limit() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<long>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
}

long descriptors_to_spare() noexcept {
  return descriptor_limit() - kReservedDescriptors - promised_descriptors - open_descriptors();
}

std::optional<size_t> address_space_limit() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

size_t address_space_to_spare() noexcept {
  const size_t left = address_space_left();
  return left - std::min(left, kReservedAddressSpace);
}

}  // namespace fc

// libzmq accepts on a thread of its own until descriptors run out, and then aborts the process on EMFILE. It
// has no limit on connections and no hook, so these two take the place of libc's in the daemon.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int accept4(int listener, sockaddr* address, socklen_t* size,
                                                      int flags) {
  return fc::accept_if_room(listener, address, size, flags);
}

extern "C" [[gnu::visibility("default")]] int accept(int listener, sockaddr* address, socklen_t* size) {
  return fc::accept_if_room(listener, address, size, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
