// Descriptors, each beside what to do when it is readable.
#pragma once

#include <functional>
#include <vector>

#include "core/posix.hpp"

namespace fc {

class EventLoop {
 public:
  void watch(int fd, std::function<void()> handler) {
    fds_.push_back({fd, POLLIN, 0});
    handlers_.push_back(std::move(handler));
  }

  // Waits until a descriptor is readable or the deadline passes. Handlers run in the order of watch().
  void turn(int64_t deadline_ns) {
    const bool any = poll_until(fds_.data(), fds_.size(), deadline_ns);
    for (size_t i = 0; any && i < fds_.size(); ++i) {
      if (fds_[i].revents != 0) handlers_[i]();
    }
  }

 private:
  std::vector<pollfd> fds_;
  std::vector<std::function<void()>> handlers_;
};

}  // namespace fc
