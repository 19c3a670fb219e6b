// Usage: old_kernel PROGRAM [ARGUMENT...]
// Runs a program under a seccomp filter that refuses, as Linux 4.9 would, every later system call and the
// later flags of the calls that make and map shared memory.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

#ifdef __aarch64__
constexpr uint32_t kLastCall = 290;  // pkey_free
#else
constexpr uint32_t kLastCall = 331;
#endif
constexpr uint32_t kAddSeals = 1033;      // F_ADD_SEALS
constexpr uint32_t kKnownSeals = 0xf;     // up to F_SEAL_WRITE
constexpr uint32_t kKnownMemfdFlags = 3;  // MFD_CLOEXEC and MFD_ALLOW_SEALING
constexpr uint32_t kLastAdvice = 17;      // MADV_DODUMP

// The offset of the low half of an argument, on a little-endian machine.
constexpr uint32_t argument(uint32_t index) {
  return offsetof(seccomp_data, args) + sizeof(uint64_t) * index;
}

struct Condition {
  uint32_t offset;
  uint16_t test;
  uint32_t value;
};

Condition call_is(uint32_t number) { return {offsetof(seccomp_data, nr), BPF_JEQ, number}; }

// A call that meets all the conditions fails with `error`.
void refuse(std::vector<sock_filter>& filter, uint32_t error, const std::vector<Condition>& conditions) {
  auto to_next_rule = static_cast<uint8_t>(2 * conditions.size() + 1);
  for (const Condition& condition : conditions) {
    to_next_rule -= 2;
    filter.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, condition.offset});
    filter.push_back({static_cast<uint16_t>(BPF_JMP | condition.test), 0, to_next_rule, condition.value});
  }
  filter.push_back({BPF_RET, 0, 0, SECCOMP_RET_ERRNO | error});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  std::vector<sock_filter> filter;
  refuse(filter, ENOSYS, {{offsetof(seccomp_data, nr), BPF_JGT, kLastCall}});
  refuse(filter, EINVAL,
         {call_is(SYS_fcntl), {argument(1), BPF_JEQ, kAddSeals}, {argument(2), BPF_JSET, ~kKnownSeals}});
  refuse(filter, EINVAL, {call_is(SYS_memfd_create), {argument(1), BPF_JSET, ~kKnownMemfdFlags}});
  refuse(filter, EINVAL, {call_is(SYS_madvise), {argument(2), BPF_JGT, kLastAdvice}});
  filter.push_back({BPF_RET, 0, 0, SECCOMP_RET_ALLOW});

  const sock_fprog program{static_cast<uint16_t>(filter.size()), filter.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0) {
    ::execvp(argv[1], argv + 1);
  }
  std::perror("old_kernel");
  return 1;
}
