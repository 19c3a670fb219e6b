#include "tests/daemon/gpu/guarded_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <set>

namespace fc::test {
namespace {

// The handler may lock this: it runs on the thread that faulted, and no holder touches a CPU view.
std::mutex guards_mutex;
std::set<GuardedMemory*> guards;
struct sigaction earlier_segv_action;

}  // namespace

// The caller holds guards_mutex.
GuardedMemory* GuardedMemory::find(const uint8_t* address) {
  for (GuardedMemory* guard : guards) {
    if (address >= guard->cpu_view() && address < guard->cpu_view() + guard->cpu_.size()) return guard;
  }
  return nullptr;
}

uint8_t* GuardedMemory::device_view(const uint8_t* address) {
  const std::lock_guard lock(guards_mutex);
  const GuardedMemory* guard = find(address);
  return guard ? guard->gpu_view() + (address - guard->cpu_view()) : const_cast<uint8_t*>(address);
}

void GuardedMemory::written_by_device(const uint8_t* address) {
  const std::lock_guard lock(guards_mutex);
  if (GuardedMemory* guard = find(address)) guard->apply_protection();
}

void GuardedMemory::install_handler() {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    const auto* address = static_cast<const uint8_t*>(info->si_addr);
    const std::lock_guard lock(guards_mutex);
    if (GuardedMemory* guard = find(address)) return guard->fault(address);
    ::sigaction(SIGSEGV, &earlier_segv_action, nullptr);
  };
  ::sigaction(SIGSEGV, &action, &earlier_segv_action);
}

GuardedMemory::GuardedMemory(size_t bytes, std::atomic<size_t>* reads) : reads_(reads) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);
  bytes = round_up_to_page(bytes);
  const UniqueFd fd = UniqueFd::checked(::memfd_create("jetson-model", MFD_CLOEXEC), "memfd_create");
  if (::ftruncate(fd.get(), static_cast<off_t>(bytes)) != 0) throw_errno("ftruncate");
  gpu_ = Mapping(bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get());
  cpu_ = Mapping(bytes, reads_ ? PROT_NONE : PROT_READ | PROT_WRITE, MAP_SHARED, fd.get());
  if (reads_) first_touch_.resize(bytes / round_up_to_page(1));
  const std::lock_guard lock(guards_mutex);
  guards.insert(this);
}

GuardedMemory::~GuardedMemory() {
  const std::lock_guard lock(guards_mutex);
  guards.erase(this);
}

void GuardedMemory::protect(const char* why, bool readable) {
  const std::lock_guard lock(guards_mutex);
  if (why == shut_because_ && readable == readable_) return;
  shut_because_ = why;
  readable_ = readable;
  apply_protection();
}

void GuardedMemory::apply_protection() {
  std::fill(first_touch_.begin(), first_touch_.end(), nullptr);
  int access = shut_because_ ? PROT_READ : PROT_READ | PROT_WRITE;
  if (!readable_ || reads_) access = PROT_NONE;
  if (::mprotect(cpu_.data(), cpu_.size(), access) != 0) throw_errno("mprotect");
}

// On return the instruction runs again.
void GuardedMemory::fault(const uint8_t* address) {
  if (shut_because_ || !reads_) {
    std::fprintf(stderr, "Jetson model: the CPU touched %s\n",
                 shut_because_ ? shut_because_ : "memory while a stream could reach it");
    std::signal(SIGSEGV, SIG_DFL);
    std::raise(SIGSEGV);
    return;
  }
  // No page can be write-only. So a first touch is counted and may read; if it faults again, it was a write.
  const size_t page_bytes = round_up_to_page(1);
  const size_t page = (address - cpu_.data()) / page_bytes;
  const uint8_t* first = std::exchange(first_touch_[page], address);
  if (!first) ++*reads_;
  if (first == address) --*reads_;
  ::mprotect(cpu_.data() + page * page_bytes, page_bytes, first ? PROT_READ | PROT_WRITE : PROT_READ);
}

}  // namespace fc::test
