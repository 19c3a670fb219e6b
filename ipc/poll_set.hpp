// An epoll set.
#pragma once

#include <sys/epoll.h>

#include "core/posix.hpp"

namespace fc {

class PollSet {
 public:
  PollSet() : fd_(UniqueFd::checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")) {}

  int fd() const { return fd_.get(); }
  void add(int member, uint32_t events = EPOLLIN, uint64_t tag = 0) {
    control(EPOLL_CTL_ADD, member, events, tag);
  }
  void change(int member, uint32_t events, uint64_t tag) { control(EPOLL_CTL_MOD, member, events, tag); }
  void remove(int member) noexcept { ::epoll_ctl(fd(), EPOLL_CTL_DEL, member, nullptr); }

 private:
  void control(int operation, int member, uint32_t events, uint64_t tag) {
    epoll_event event{events, {}};
    event.data.u64 = tag;
    if (::epoll_ctl(fd(), operation, member, &event) != 0) throw_errno("epoll_ctl");
  }

  UniqueFd fd_;
};

}  // namespace fc
