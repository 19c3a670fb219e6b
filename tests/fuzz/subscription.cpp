// Each line of the input is a message from a ZeroMQ peer to the socket of handles. The daemon still hears a
// subscription after them, and converts nothing for a peer that has gone.
#include "core/time.hpp"
#include "ipc/server/publisher.hpp"
#include "ipc/socket_dir.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {
namespace {

// The daemon disconnects a peer for a message of more than 256 bytes.
constexpr size_t kLongestMessage = 240;

}  // namespace

void run(std::string_view input) {
  static const Folder folder;
  static Publisher publisher(folder.path);
  static Topic frames(publisher, "frame/a/rgba/"), state(publisher, "state/a/");
  static Topic last(publisher, "\nlast/");  // only the empty prefix in the input can match it
  static ZmqContext context;
  const auto serve_until = [](const auto& done) {  // libFuzzer's time-out reports one that never ends
    while (!done()) {
      poll_until(publisher.fd(), POLLIN, kNever);
      publisher.serve();
    }
  };
  frames.publish_handle(0, {});
  state.publish("{}");
  {
    ZmqSocket peer(context, ZMQ_XSUB);
    peer.set(ZMQ_SNDHWM, 0);
    if (zmq_connect(peer.get(), frames_endpoint(folder.path).c_str()) != 0) throw_errno("zmq_connect");
    const auto send = [&](std::string_view message) {
      while (zmq_send(peer.get(), message.data(), message.size(), 0) < 0 && errno == EINTR) continue;
    };
    while (!input.empty()) send(take_until(input, '\n').substr(0, kLongestMessage));
    send("\1\nlast/");
    serve_until([] { return last.watched(); });
  }
  serve_until([] { return !last.watched() && !frames.watched() && !state.watched(); });
}

}  // namespace fc::fuzz
