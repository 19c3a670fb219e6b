#include "daemon/capture/link/child_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "core/text.hpp"
#include "core/time.hpp"
#include "ipc/link.hpp"

namespace fc {

ChildProcess::ChildProcess(const std::string& program, const std::string& name, int link) {
  // Older libraries leave a descriptor close-on-exec if it is duplicated onto itself.
  const UniqueFd copy = UniqueFd::checked(::fcntl(link, F_DUPFD_CLOEXEC, kPlayersLink + 1), "dup");
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, copy.get(), kPlayersLink);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  char* const arguments[] = {const_cast<char*>(program.c_str()), const_cast<char*>(name.c_str()), nullptr};
  const int error = ::posix_spawn(&pid_, program.c_str(), &actions, &attributes, arguments, environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw_errno("cannot run " + quote(program), error);
}

bool ChildProcess::ends_within(int64_t patience_ns) {
  const int64_t deadline_ns = now_ns() + patience_ns;
  while (!status_ && now_ns() < deadline_ns) {
    int status = 0;
    if (::waitpid(pid_, &status, WNOHANG) != 0) {
      status_ = status;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }
  return status_.has_value();
}

// An orderly end closes an RTSP session, of which a camera has few. One that is stuck in a driver is left.
std::string ChildProcess::end() {
  if (!ends_within(kSecond)) ::kill(-pid_, SIGKILL);
  if (!ends_within(kSecond)) return "no status";
  if (WIFSIGNALED(*status_)) return "signal " + std::to_string(WTERMSIG(*status_));
  return "status " + std::to_string(WEXITSTATUS(*status_));
}

}  // namespace fc
