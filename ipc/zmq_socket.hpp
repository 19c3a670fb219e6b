// Owners of ZeroMQ's handles.
#pragma once

#include <zmq.h>

#include <memory>
#include <string_view>

#include "core/posix.hpp"

namespace fc {

class ZmqContext {
 public:
  ZmqContext() : context_(zmq_ctx_new()) {
    if (!context_) throw_errno("cannot start ZeroMQ");
  }
  void* get() const { return context_.get(); }

 private:
  struct Terminate {
    void operator()(void* context) const {
      while (zmq_ctx_term(context) != 0 && errno == EINTR) continue;
    }
  };
  std::unique_ptr<void, Terminate> context_;
};

// Must go before its context. Not thread-safe.
class ZmqSocket {
 public:
  ZmqSocket(const ZmqContext& context, int type) : socket_(zmq_socket(context.get(), type), zmq_close) {
    if (!socket_) throw_errno("cannot make a ZeroMQ socket");
    set(ZMQ_LINGER, 0);
  }
  void* get() const { return socket_.get(); }

  template <class Number>
  void set(int option, Number value) {
    set_bytes(option, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  void set_bytes(int option, std::string_view value) {
    if (zmq_setsockopt(get(), option, value.data(), value.size()) != 0) throw_errno("zmq_setsockopt");
  }

  // Edge-triggered: any call on the socket may clear it while messages remain.
  int fd() const { return get_int(ZMQ_FD); }
  bool readable() const { return (get_int(ZMQ_EVENTS) & ZMQ_POLLIN) != 0; }

 private:
  int get_int(int option) const {
    int value = 0;
    size_t size = sizeof value;
    while (zmq_getsockopt(get(), option, &value, &size) != 0) {
      if (errno != EINTR) throw_errno("zmq_getsockopt");
    }
    return value;
  }

  std::unique_ptr<void, int (*)(void*)> socket_;
};

}  // namespace fc
