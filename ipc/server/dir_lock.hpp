// A daemon's claim on its socket folder.
#pragma once

#include <sys/un.h>

#include <string>

#include "core/posix.hpp"

namespace fc {

// Makes the folder and locks it. Binding would silently take over another daemon's sockets, so this comes
// first. The kernel drops the lock however the process ends.
class DirLock {
 public:
  // An empty `dir` means FRAMECAST_DIR, or else the user's private folder.
  explicit DirLock(const std::string& dir);
  DirLock(const DirLock&) = delete;
  DirLock& operator=(const DirLock&) = delete;
  ~DirLock();

  const std::string& dir() const { return dir_; }
  // Whether its lock and both sockets are still in the folder.
  bool is_intact() const;
  // Makes the folder ready for new sockets, after it has been cleaned. Throws as the constructor does.
  void reclaim();

 private:
  bool holds_lock() const;
  void take_lock();
  void remove_sockets() const;

  std::string dir_;
  const bool stated_;
  UniqueFd lock_;
};

// A listening socket that is open to everyone who can enter its folder, whatever the umask.
UniqueFd listen_at(const sockaddr_un& address);

}  // namespace fc
