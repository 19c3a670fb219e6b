// The folder that holds a daemon's sockets, and the addresses in it.
#pragma once

#include <sys/un.h>

#include <string>
#include <vector>

namespace fc {

constexpr const char* kServiceDir = "/run/framecast";

// `dir`, or else FRAMECAST_DIR, as an absolute path. Empty if neither is given.
std::string stated_dir(const std::string& dir);

// The default for a daemon started by hand.
std::string private_dir();

// Whether `dir` is a real folder of this user's that no one else can write. Anyone can make a name in /tmp.
bool is_private(const std::string& dir);

// Where a client looks, in order.
std::vector<std::string> client_dirs(const std::string& dir);

// These throw Refusal if the path is too long for a socket.
sockaddr_un control_address(const std::string& dir);
sockaddr_un frames_address(const std::string& dir);

inline std::string frames_endpoint(const std::string& dir) { return "ipc://" + dir + "/frames"; }

}  // namespace fc
