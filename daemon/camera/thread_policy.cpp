#include "daemon/camera/thread_policy.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/posix.hpp"
#include "core/text.hpp"

namespace fc {
namespace {

std::string set_cpus(const std::vector<int>& cpus) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  const bool taken = ::sched_setaffinity(0, sizeof set, &set) == 0;
  if (!taken && errno != EINVAL)
    return "cpus has no effect: " + errno_text(errno) + "; allow sched_setaffinity in SystemCallFilter";
  // The kernel leaves out, in silence, those that it cannot give.
  ::sched_getaffinity(0, sizeof set, &set);
  std::vector<std::string> missing;
  for (const int cpu : cpus) {
    if (!taken || !CPU_ISSET(cpu, &set)) missing.push_back(std::to_string(cpu));
  }
  if (missing.empty()) return {};
  return (taken ? "cpus takes effect without " : "cpus has no effect: there is no use of ") + join(missing) +
         "; a CPU must be online (on a Jetson, see nvpmodel) and in the service's AllowedCPUs";
}

std::string set_priority(int priority) {
  rlimit limit{};
  ::getrlimit(RLIMIT_RTPRIO, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_RTPRIO, &limit);
  const sched_param parameters{priority};
  // The flag keeps threads that CUDA starts from here, which may spin, out of the real-time class.
  if (::sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &parameters) == 0) return {};
  const std::string number = std::to_string(priority);
  const std::string cause = "priority " + number + " has no effect: " + errno_text(errno);
  if (limit.rlim_max >= static_cast<rlim_t>(priority))
    return cause + "; give the control group real-time time (cpu.rt_runtime_us), and unset RestrictRealtime";
  return cause + "; it needs LimitRTPRIO=" + number + " in the service, ulimit -r " + number +
         " or CAP_SYS_NICE";
}

}  // namespace

std::vector<std::string> schedule_this_thread(const CameraConfig& config) {
  std::vector<std::string> warnings;
  const auto note = [&](const std::string& warning) {
    if (!warning.empty()) warnings.push_back(warning);
  };
  if (!config.cpus.empty()) note(set_cpus(config.cpus));
  if (config.priority != 0) note(set_priority(config.priority));
  return warnings;
}

bool is_ordinary_thread() { return (::sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER; }

// On Linux each of these calls affects one thread.
int cpus_of_this_thread() {
  cpu_set_t cpus;
  return ::sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

void give_way_to_cameras(const char* name) {
  // This is enough to give way, but not so much that it would sit on a lock that cameras need.
  constexpr int kNiceness = 5;
  ::pthread_setname_np(::pthread_self(), name);
  cpu_set_t cpus;
  const bool known = ::sched_getaffinity(::getpid(), sizeof cpus, &cpus) == 0;
  if (known) ::sched_setaffinity(0, sizeof cpus, &cpus);
  ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + kNiceness);
}

}  // namespace fc
