#include "ipc/server/dir_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "ipc/socket_dir.hpp"

namespace fc {
namespace {

constexpr const char* kSocketNames[] = {"/control", "/frames"};

}  // namespace

DirLock::DirLock(const std::string& dir) : dir_(stated_dir(dir)), stated_(!dir_.empty()) {
  if (!stated_) dir_ = private_dir();
  control_address(dir_);  // refuses a path that is too long before anything is made
  reclaim();
}

// Once its lock has been deleted, the sockets there may be another daemon's.
DirLock::~DirLock() {
  if (holds_lock()) remove_sockets();
}

bool DirLock::holds_lock() const {
  struct stat held {
  }, there{};
  return ::fstat(lock_.get(), &held) == 0 && ::lstat((dir_ + "/lock").c_str(), &there) == 0 &&
         held.st_dev == there.st_dev && held.st_ino == there.st_ino;
}

bool DirLock::is_intact() const {
  const auto is_there = [&](const char* socket) {
    std::error_code absent;
    return std::filesystem::is_socket(dir_ + socket, absent);
  };
  return holds_lock() && std::all_of(std::begin(kSocketNames), std::end(kSocketNames), is_there);
}

void DirLock::take_lock() {
  const std::string name = "the socket folder " + quote(dir_);
  std::error_code reported_by_mkdir;
  std::filesystem::create_directories(std::filesystem::path(dir_ + "/").parent_path().parent_path(),
                                      reported_by_mkdir);
  if (::mkdir(dir_.c_str(), stated_ ? 0750 : 0700) != 0 && errno != EEXIST)
    throw_errno("cannot make " + name);
  if (!stated_ && !is_private(dir_)) {
    throw std::runtime_error(name + " is not private to this user; remove it, or choose another with --dir");
  }
  UniqueFd lock(::open((dir_ + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!lock) throw_errno("cannot write to " + name);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + name);
    throw std::runtime_error("another framecastd is already running in " + name +
                             "; stop it, or choose another folder with --dir");
  }
  lock_ = std::move(lock);
}

void DirLock::reclaim() {
  if (!holds_lock()) take_lock();
  for (const char* socket : kSocketNames) {
    const auto status = std::filesystem::symlink_status(dir_ + socket);
    if (std::filesystem::exists(status) && !std::filesystem::is_socket(status)) {
      throw std::runtime_error(quote(dir_ + socket) + " is not a socket; move it, or choose another folder");
    }
  }
  remove_sockets();
}

void DirLock::remove_sockets() const {
  for (const char* socket : kSocketNames) ::unlink((dir_ + socket).c_str());
}

UniqueFd listen_at(const sockaddr_un& address) {
  constexpr int kWaitingConnections = 2 * kMaxSubscriptions;
  const std::string failure = "cannot listen on " + quote(address.sun_path);
  UniqueFd listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const bool listens =
      listener && ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      ::chmod(address.sun_path, 0666) == 0 && ::listen(listener.get(), kWaitingConnections) == 0;
  if (!listens) throw_errno(failure);
  return listener;
}

}  // namespace fc
