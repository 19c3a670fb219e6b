// A daemon's claim on its socket folder.
#pragma once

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

 private:
  void remove_sockets() const;

  std::string dir_;
  UniqueFd lock_;
};

// Opens a socket to everyone who can enter its folder, whatever the umask.
void open_to_folder(const std::string& socket_path);

}  // namespace fc
