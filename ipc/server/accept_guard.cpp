// libzmq accepts on a thread of its own until descriptors run out, and then aborts the process on EMFILE. It
// has no limit on connections and no hook, so the two functions here take the place of libc's in the daemon.
// Nothing of ours calls them, so this file is linked as an object: a static library might leave it out.
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>

#include "ipc/server/headroom.hpp"

namespace fc {
namespace {

bool listens_for_handles(int listener) {
  constexpr std::string_view kName = "/frames";
  sockaddr_un address{};
  socklen_t size = sizeof address - 1;  // the path keeps its terminator
  if (::getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size) != 0) return false;
  const std::string_view path = address.sun_path;
  return address.sun_family == AF_UNIX && path.size() >= kName.size() &&
         path.substr(path.size() - kName.size()) == kName;
}

int accept_if_room(int listener, sockaddr* address, socklen_t* size, int flags) {
  const bool for_handles = listens_for_handles(listener);
  const auto socket = static_cast<int>(::syscall(SYS_accept4, listener, address, size, flags));
  if (!for_handles) return socket;
  if (socket < 0) {
    ::usleep(1000);  // the listener is still readable, so libzmq comes straight back
  } else if (has_room_for_connection(socket)) {
    return socket;
  } else {
    ::close(socket);  // a ZeroMQ client tries again by itself
  }
  errno = ECONNABORTED;
  return -1;
}

}  // namespace
}  // namespace fc

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int accept4(int listener, sockaddr* address, socklen_t* size,
                                                      int flags) {
  return fc::accept_if_room(listener, address, size, flags);
}

extern "C" [[gnu::visibility("default")]] int accept(int listener, sockaddr* address, socklen_t* size) {
  return fc::accept_if_room(listener, address, size, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
