// The ZeroMQ context that a process's subscribers share, so that its two threads are started only once.
#pragma once

#include <memory>

#include "ipc/zmq_socket.hpp"

namespace fc {

// The context ends with its last holder, so a process without subscribers keeps no threads or descriptors.
// A forked child gets a new one, because the threads of its parent's do not exist there. The child must never
// drop an inherited holder: ending that context would wait for those threads.
std::shared_ptr<const ZmqContext> shared_zmq_context();

}  // namespace fc
