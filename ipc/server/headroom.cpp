#include "ipc/server/headroom.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>

#include "core/posix.hpp"

namespace fc {
namespace {

constexpr size_t kReservedAddressSpace = size_t{32} << 20;

std::atomic<long> promised_descriptors{0};

std::mutex expected_mutex;
std::list<ExpectedConnection*> expected_connections;

// No more than this are open. The kernel's table of them doubles as it fills.
long descriptor_table_size() {
  constexpr char kKey[] = "\nFDSize:";
  const UniqueFd file(::open("/proc/self/status", O_RDONLY | O_CLOEXEC));
  char text[512] = {};
  const char* line =
      file && ::read(file.get(), text, sizeof text - 1) > 0 ? std::strstr(text, kKey) : nullptr;
  return line ? std::strtol(line + sizeof kKey - 1, nullptr, 10) : descriptor_limit();
}

long unpromised_descriptors() { return descriptor_limit() - kReservedDescriptors - promised_descriptors; }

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

}  // namespace

void DescriptorPromise::set(long count) noexcept {
  promised_descriptors += count - count_;
  count_ = count;
}

bool DescriptorPromise::try_set(long count) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!can_spare_descriptors(count - count_)) return false;
  set(count);
  return true;
}

ExpectedConnection::ExpectedConnection(pid_t pid) : pid_(pid) {
  promise_.set(1);
  const std::lock_guard lock(expected_mutex);
  expected_connections.push_back(this);
}

ExpectedConnection::~ExpectedConnection() {
  const std::lock_guard lock(expected_mutex);
  expected_connections.remove(this);
}

bool ExpectedConnection::arrives_from(pid_t pid) noexcept {
  const std::lock_guard lock(expected_mutex);
  const auto found = std::find_if(expected_connections.begin(), expected_connections.end(),
                                  [&](const ExpectedConnection* expected) { return expected->pid_ == pid; });
  if (found == expected_connections.end()) return false;
  (*found)->promise_.set(0);
  expected_connections.erase(found);
  return true;
}

long descriptor_limit() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<long>(std::min<rlim_t>(limit.rlim_cur, INT32_MAX));
}

long descriptors_to_spare() noexcept { return unpromised_descriptors() - open_descriptors(); }

bool can_spare_descriptors(long count) noexcept {
  return unpromised_descriptors() - descriptor_table_size() >= count || descriptors_to_spare() >= count;
}

std::optional<size_t> address_space_limit() noexcept {
  rlimit limit{};
  ::getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

bool has_room_for_connection(int socket) noexcept {
  ucred peer{};
  socklen_t size = sizeof peer;
  ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  const bool was_expected = ExpectedConnection::arrives_from(peer.pid);
  return (was_expected || can_spare_descriptors(-kReservedDescriptors / 4)) &&
         address_space_left() >= kReservedAddressSpace / 2;
}

size_t address_space_to_spare() noexcept {
  const size_t left = address_space_left();
  return left - std::min(left, kReservedAddressSpace);
}

}  // namespace fc
