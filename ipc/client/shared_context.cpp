#include "ipc/client/shared_context.hpp"

#include "ipc/client/fork_guard.hpp"

namespace fc {
namespace {

// Each subscriber has a socket, and a closed one counts until ZeroMQ has reaped it. The default of 1023 could
// refuse a process that watches several daemons. A place in ZeroMQ's table costs 12 bytes.
constexpr int kMaxZmqSockets = 16384;

struct CurrentContext {
  ForkStamp stamp;
  std::weak_ptr<const ZmqContext> context;
};

std::shared_ptr<const ZmqContext> make_client_context() {
  auto context = std::make_shared<const ZmqContext>();
  if (zmq_ctx_set(context->get(), ZMQ_MAX_SOCKETS, kMaxZmqSockets) != 0) throw_errno("zmq_ctx_set");
  return context;
}

}  // namespace

std::shared_ptr<const ZmqContext> shared_zmq_context() {
  const std::unique_lock lock = hold_off_forks();
  // It is never destroyed, because a thread may subscribe while the process exits.
  static auto* const current = new CurrentContext;
  if (current->stamp.inherited()) *current = CurrentContext();

  std::shared_ptr<const ZmqContext> context = current->context.lock();
  if (!context) {
    context = make_client_context();
    current->context = context;
  }
  return context;
}

}  // namespace fc
