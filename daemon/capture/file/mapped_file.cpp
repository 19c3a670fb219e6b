#include "daemon/capture/file/mapped_file.hpp"

#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <mutex>

namespace fc {

// What the signal handler knows of a mapping. It can take no lock, so these are used again and never freed.
struct MappedFile::Watch {
  std::atomic<uint8_t*> begin{nullptr};  // null while it is free
  std::atomic<size_t> bytes{0};
  std::atomic<bool> damaged{false};
  Watch* next = nullptr;
};

namespace {

std::atomic<MappedFile::Watch*> first_watch{nullptr};
struct sigaction earlier_bus_action;

void replace_with_zeros(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const auto* address = static_cast<const uint8_t*>(fault->si_addr);
  for (MappedFile::Watch* watch = first_watch; watch; watch = watch->next) {
    uint8_t* const begin = watch->begin;
    const size_t bytes = watch->bytes;
    // The second look shows that both belong to one mapping.
    if (!begin || address < begin || address >= begin + bytes || watch->begin != begin) continue;
    watch->damaged = true;  // first, because other threads read the zeros without a fault
    if (::mmap(begin, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) return;
  }
  ::sigaction(SIGBUS, &earlier_bus_action, nullptr);
  ::raise(SIGBUS);
}

MappedFile::Watch& start_watching(const Mapping& mapping) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!first_watch) {
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = replace_with_zeros;
    ::sigaction(SIGBUS, &action, &earlier_bus_action);
  }
  MappedFile::Watch* watch = first_watch;
  while (watch && watch->begin) watch = watch->next;
  if (!watch) {
    watch = new MappedFile::Watch;
    watch->next = first_watch;
    first_watch = watch;
  }
  watch->damaged = false;
  watch->bytes = mapping.size();
  watch->begin = mapping.data();
  return *watch;
}

}  // namespace

MappedFile::MappedFile(int fd, size_t bytes)
    : mapping_(bytes, PROT_READ, MAP_SHARED, fd), watch_(start_watching(mapping_)) {}

MappedFile::~MappedFile() { watch_.begin = nullptr; }

bool MappedFile::damaged() const { return watch_.damaged; }

}  // namespace fc
