#include "ipc/client/handle_socket.hpp"

#include <sys/socket.h>

#include "core/text.hpp"
#include "ipc/refusal.hpp"
#include "ipc/socket_dir.hpp"

namespace fc {
namespace {

using namespace std::string_literals;

constexpr size_t kGreetingBytes = 64;
constexpr char kMessageFlags = 0, kCommandFlags = 4;
constexpr size_t kLongestShortFrame = 255;

std::string zmtp_frame(char flags, const std::string& body) {
  if (body.size() > kLongestShortFrame)
    throw Refusal(FRAMECAST_ERROR_PROTOCOL, "the daemon named a topic that is too long");
  return std::string{flags, static_cast<char>(body.size())} + body;
}

// The signature, the version and the mechanism, and then the command that ends this side's handshake.
std::string zmtp_opening() {
  std::string greeting = "\xFF\0\0\0\0\0\0\0\0\x7F"s + "\3\0"s + "NULL";
  greeting.resize(kGreetingBytes);
  return greeting + zmtp_frame(kCommandFlags, "\5READY"s + "\13Socket-Type" + "\0\0\0\3SUB"s);
}

}  // namespace

// All that is ever sent fits the socket's buffer. If the daemon has hung up, drain() finds out.
HandleSocket::HandleSocket(const std::string& dir, const std::vector<std::string>& topics) {
  for (const std::string& topic : topics) subscription_ += zmtp_frame(kMessageFlags, "\1" + topic);
  const sockaddr_un address = frames_address(dir);
  if (::connect(fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    const std::string cause = errno_text(errno);
    throw Refusal(FRAMECAST_ERROR_NO_DAEMON, "cannot connect to " + quote(address.sun_path) + ": " + cause);
  }
  const std::string opening = zmtp_opening();
  ::send(fd(), opening.data(), opening.size(), MSG_NOSIGNAL);
}

bool HandleSocket::drain() {
  // The socket holds a few hundred handles. The limit is for a daemon that sends faster than this reads.
  constexpr int kMostReads = 16;
  char ignored[8192];
  for (int reads = 0; reads < kMostReads; ++reads) {
    const ssize_t count = ::recv(fd(), ignored, sizeof ignored, 0);
    if (count < 0 && errno == EAGAIN) break;
    if (count <= 0) return false;
    bytes_read_ += count;
    if (count < static_cast<ssize_t>(sizeof ignored)) break;
  }
  // What follows the daemon's greeting is its own READY. Before that, libzmq would take a message for an
  // error.
  if (!has_subscribed() && bytes_read_ > kGreetingBytes) {
    ::send(fd(), subscription_.data(), subscription_.size(), MSG_NOSIGNAL);
    subscription_.clear();
  }
  return true;
}

}  // namespace fc
