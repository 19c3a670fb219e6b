#include "ipc/server/headroom.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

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

}  // namespace

void DescriptorPromise::set(long count) noexcept {
  promised_descriptors += count - count_;
  count_ = count;
}

bool DescriptorPromise::try_set(long count) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (count - count_ > descriptors_to_spare()) return false;
  set(count);
  return true;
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

bool has_room_for_connection() noexcept {
  return descriptors_to_spare() >= -kReservedDescriptors / 4 &&
         address_space_left() >= kReservedAddressSpace / 2;
}

size_t address_space_to_spare() noexcept {
  const size_t left = address_space_left();
  return left - std::min(left, kReservedAddressSpace);
}

}  // namespace fc
