// The daemon's end of the control socket.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ipc/poll_set.hpp"
#include "ipc/protocol.hpp"
#include "ipc/ring/shared_memory.hpp"

namespace fc {

struct Peer {
  uint64_t id;  // of the connection; never reused
  pid_t pid;    // 0 if it is in another PID namespace
};

struct Reply {
  Json body;
  std::vector<SharedFd> fds;
};

class ControlHandler {
 public:
  virtual ~ControlHandler() = default;
  // An empty result means that ControlServer::reply() follows. An exception becomes an error reply.
  virtual std::optional<Reply> request(const Peer& peer, const Json& request) = 0;
  // Whether the peer may hold leases. Only its own hang-up ends such a connection.
  virtual bool attached(uint64_t peer) const = 0;
  virtual void hung_up(uint64_t peer) = 0;
};

// The reply for the exception being handled.
Reply reply_for_exception();

// Lives on one thread and never waits for a peer. Each connection has one request under way at a time, so one
// that floods the socket or reads no replies holds up only itself.
class ControlServer {
 public:
  ControlServer(const std::string& dir, ControlHandler& handler);

  // Takes new connections at a new socket in `dir`. Those that it has go on.
  void listen(const std::string& dir);
  // Call serve() whenever this is readable.
  int fd() const { return poll_set_.fd(); }
  void serve();
  // Does nothing if the peer has gone.
  void reply(uint64_t peer, Reply reply);
  // The peer sees a hang-up, and is heard no more. Its own hang-up is still reported.
  void dismiss(uint64_t peer);

 private:
  struct Connection {
    Peer peer;
    UniqueFd fd;
    std::string input, output;
    std::vector<SharedFd> output_fds;
    bool waiting = false;     // for the handler's reply
    bool discarding = false;  // the rest of a request that is too long
    bool input_ended = false;
    bool dismissed = false;
    bool sent_fds = false;  // and the peer may not have read them
  };

  void close(uint64_t peer);
  void accept_one();
  bool make_room();
  void advance(Connection& connection);
  static void receive(Connection& connection);
  void answer_one(Connection& connection);
  static void queue(Connection& connection, Reply reply);
  static void flush(Connection& connection);

  ControlHandler& handler_;
  UniqueFd listener_;
  UniqueFd spare_;  // given up for a moment to refuse a newcomer when descriptors have run out
  PollSet poll_set_;
  std::map<uint64_t, Connection> connections_;
  uint64_t last_id_ = 0;
};

}  // namespace fc
