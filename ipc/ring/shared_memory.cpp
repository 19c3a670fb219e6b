#include "ipc/ring/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.hpp"

namespace fc {
namespace {

constexpr int kSealFutureWrite = 0x10;  // F_SEAL_FUTURE_WRITE, which older headers lack

// Leaves existing mappings writable, and returns a descriptor that gives no new ones.
UniqueFd forbid_writing(UniqueFd fd) {
  if (::fcntl(fd.get(), F_ADD_SEALS, kSealFutureWrite | F_SEAL_SEAL) == 0) return fd;
  if (errno != EINVAL) throw_errno("cannot seal shared memory");
  // Linux before 5.1 lacks that seal. The mode stops a subscriber from reopening the file to write.
  if (::fchmod(fd.get(), 0400) != 0) throw_errno("cannot make shared memory read-only");
  const std::string path = "/proc/self/fd/" + std::to_string(fd.get());
  return UniqueFd::checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot reopen shared memory");
}

}  // namespace

SharedMemory::SharedMemory(const char* name, size_t bytes, Peers peers, Pages pages) {
  bytes = round_up_to_page(bytes);
  const auto length = static_cast<off_t>(bytes);
  const bool commit = pages == Pages::kCommitted;
  UniqueFd fd = UniqueFd::checked(::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create");
  // fallocate reports a shortage as an error, where a first touch would raise SIGBUS.
  int result = 0;
  do {
    result = commit ? ::fallocate(fd.get(), 0, 0, length) : ::ftruncate(fd.get(), length);
  } while (result != 0 && errno == EINTR);
  const int error = errno;
  if (result != 0) {
    const char* limit = error == EFBIG ? " under LimitFSIZE or ulimit -f" : "";
    throw_errno("cannot allocate " + format_bytes(bytes) + " of shared memory" + limit, error);
  }
  if (::fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
    throw_errno("cannot seal shared memory");
  mapping_ = Mapping(bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (commit ? MAP_POPULATE : 0), fd.get());
  fd_ = std::make_shared<UniqueFd>(peers == Peers::kRead ? forbid_writing(std::move(fd)) : std::move(fd));
}

}  // namespace fc
