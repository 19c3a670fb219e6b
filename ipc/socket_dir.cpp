#include "ipc/socket_dir.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "core/text.hpp"
#include "ipc/refusal.hpp"

namespace fc {
namespace {

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::string dir_in_tmp() { return "/tmp/framecast-" + std::to_string(::geteuid()); }

}  // namespace

std::string stated_dir(const std::string& dir) {
  const std::string stated = dir.empty() ? from_environment("FRAMECAST_DIR") : dir;
  return stated.empty() ? stated : std::filesystem::absolute(stated).string();
}

std::string private_dir() {
  // After `sudo -E` or `su` the variable names another user's folder.
  const std::string runtime = from_environment("XDG_RUNTIME_DIR");
  return is_private(runtime) ? runtime + "/framecast" : dir_in_tmp();
}

bool is_private(const std::string& dir) {
  struct stat status {};
  return ::lstat(dir.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::vector<std::string> client_dirs(const std::string& dir) {
  if (std::string stated = stated_dir(dir); !stated.empty()) return {stated};
  std::vector<std::string> dirs;
  if (private_dir() != dir_in_tmp()) dirs.push_back(private_dir());
  if (is_private(dir_in_tmp())) dirs.push_back(dir_in_tmp());
  dirs.emplace_back(kServiceDir);
  return dirs;
}

sockaddr_un control_address(const std::string& dir) {
  sockaddr_un address{AF_UNIX, {}};
  const std::string path = dir + "/control";
  if (path.size() >= sizeof address.sun_path) {
    throw Refusal(FRAMECAST_ERROR_INVALID,
                  "the socket path " + quote(path) + " is longer than the limit of " +
                      std::to_string(sizeof address.sun_path - 1) + " bytes; choose a shorter folder");
  }
  path.copy(address.sun_path, path.size());
  return address;
}

sockaddr_un frames_address(const std::string& dir) {
  sockaddr_un address = control_address(dir);  // whose name is the longer
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s/frames", dir.c_str());
  return address;
}

}  // namespace fc
