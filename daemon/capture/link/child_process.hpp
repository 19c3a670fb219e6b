// A program that the daemon runs for one camera.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace fc {

// It has a process group of its own, so that a terminal's Ctrl-C reaches only the daemon. Its standard
// streams lead nowhere, since what a library prints there may hold a password.
class ChildProcess {
 public:
  // `name` is its only argument, for process lists. It inherits `link` as kPlayersLink. Throws
  // std::system_error.
  ChildProcess(const std::string& program, const std::string& name, int link);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  // Gives it a moment to end by itself, and then kills it. Returns how it ended, such as "status 1".
  std::string end();

 private:
  bool ends_within(int64_t patience_ns);

  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace fc
