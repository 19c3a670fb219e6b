// A subscription to the daemon's ZeroMQ socket, made without libzmq. That library aborts its process when it
// lacks a thread or a descriptor, and a forked child would keep its connection open.
#pragma once

#include <string>
#include <vector>

#include "ipc/client/fork_guard.hpp"

namespace fc {

// It is a SUB socket of ZMTP 3.0 (rfc.zeromq.org/spec/23). Handles only wake a subscriber, so it parses none.
// No method waits.
class HandleSocket {
 public:
  // Throws Refusal.
  HandleSocket(const std::string& dir, const std::vector<std::string>& topics);

  int fd() const { return socket_.get(); }
  bool has_subscribed() const { return subscription_.empty(); }
  // Reads what has come, and subscribes once the daemon is ready for that. False if it has hung up.
  bool drain();

 private:
  UnsharedSocket socket_;
  std::string subscription_;  // the messages, until they are sent
  size_t bytes_read_ = 0;
};

}  // namespace fc
