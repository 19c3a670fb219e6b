#include "ipc/server/dir_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/text.hpp"
#include "ipc/socket_dir.hpp"

namespace fc {

DirLock::DirLock(const std::string& dir) : dir_(stated_dir(dir)) {
  const bool stated = !dir_.empty();
  if (!stated) dir_ = private_dir();
  control_address(dir_);  // refuses a path that is too long before anything is made
  const std::string name = "the socket folder " + quote(dir_);
  std::error_code reported_by_mkdir;
  std::filesystem::create_directories(std::filesystem::path(dir_ + "/").parent_path().parent_path(),
                                      reported_by_mkdir);
  if (::mkdir(dir_.c_str(), stated ? 0750 : 0700) != 0 && errno != EEXIST) throw_errno("cannot make " + name);
  if (!stated && !is_private(dir_)) {
    throw std::runtime_error(name + " is not private to this user; remove it, or choose another with --dir");
  }
  lock_.reset(::open((dir_ + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!lock_) throw_errno("cannot write to " + name);
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + name);
    throw std::runtime_error("another framecastd is already running in " + name +
                             "; stop it, or choose another folder with --dir");
  }
  for (const char* socket : {"/control", "/frames"}) {
    const auto status = std::filesystem::symlink_status(dir_ + socket);
    if (std::filesystem::exists(status) && !std::filesystem::is_socket(status)) {
      throw std::runtime_error(quote(dir_ + socket) + " is not a socket; move it, or choose another folder");
    }
  }
  remove_sockets();
}

DirLock::~DirLock() { remove_sockets(); }

void DirLock::remove_sockets() const {
  for (const char* socket : {"/control", "/frames"}) ::unlink((dir_ + socket).c_str());
}

void open_to_folder(const std::string& socket_path) {
  if (::chmod(socket_path.c_str(), 0666) != 0) throw_errno("cannot set the mode of " + quote(socket_path));
}

}  // namespace fc
