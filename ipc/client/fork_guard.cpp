#include "ipc/client/fork_guard.hpp"

#include <pthread.h>
#include <sys/socket.h>

#include <atomic>
#include <set>

namespace fc {
namespace {

struct ForkBooks {
  std::mutex mutex;
  std::set<UniqueFd*> sockets;
  std::atomic<unsigned> generation{0};
};

// Never destroyed: frames may outlive main().
ForkBooks& fork_books() {
  static ForkBooks* const books = [] {
    auto* made = new ForkBooks;
    ::pthread_atfork([] { fork_books().mutex.lock(); }, [] { fork_books().mutex.unlock(); },
                     [] {
                       for (UniqueFd* socket : fork_books().sockets) socket->reset();
                       ++fork_books().generation;
                       fork_books().mutex.unlock();
                     });
    return made;
  }();
  return *books;
}

}  // namespace

ForkStamp::ForkStamp() : generation_(fork_books().generation) {}

bool ForkStamp::inherited() const { return generation_ != fork_books().generation; }

std::unique_lock<std::mutex> hold_off_forks() { return std::unique_lock(fork_books().mutex); }

UnsharedSocket::UnsharedSocket() {
  const std::unique_lock lock = hold_off_forks();
  fd_ = UniqueFd::checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket");
  fork_books().sockets.insert(&fd_);
}

UnsharedSocket::UnsharedSocket(UniqueFd socket) : fd_(std::move(socket)) {
  const std::unique_lock lock = hold_off_forks();
  fork_books().sockets.insert(&fd_);
}

UnsharedSocket::~UnsharedSocket() {
  const std::unique_lock lock = hold_off_forks();
  fork_books().sockets.erase(&fd_);
  fd_.reset();
}

}  // namespace fc
