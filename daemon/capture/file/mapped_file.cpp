#include "daemon/capture/file/mapped_file.hpp"

#include <sys/mman.h>

#include <csignal>
#include <mutex>

namespace fc {
namespace {

// SIGBUS goes to the thread that faulted.
thread_local MappedFile* file_of_thread = nullptr;
struct sigaction earlier_bus_action;

}  // namespace

void MappedFile::install_handler() {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* fault, void*) {
    MappedFile* file = file_of_thread;
    const auto* address = static_cast<const uint8_t*>(fault->si_addr);
    if (file && address >= file->data() && address < file->data() + file->size() &&
        ::mmap(file->mapping_.data(), file->size(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
               0) != MAP_FAILED) {
      file->damaged_ = true;
      return;
    }
    ::sigaction(SIGBUS, &earlier_bus_action, nullptr);
    ::raise(SIGBUS);
  };
  ::sigaction(SIGBUS, &action, &earlier_bus_action);
}

MappedFile::MappedFile(int fd, size_t bytes) : mapping_(bytes, PROT_READ, MAP_SHARED, fd) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);
  file_of_thread = this;
}

MappedFile::~MappedFile() { file_of_thread = nullptr; }

}  // namespace fc
