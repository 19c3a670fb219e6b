// The input is what a client writes to the control socket. Each line gets one reply, and the client leaves
// nothing behind.
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include "daemon/control/requests.hpp"
#include "ipc/socket_dir.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {
namespace {

constexpr const char* kConfig = R"(
backend: cpu
cameras:
  a: {pattern: bars, size: 64x16, outputs: {rgba: {}, other: {}}}
  b: {pattern: bars, size: 64x16}
)";

// The daemon's main thread, turned by hand so that it is known when it has finished. No camera runs.
class Server {
 public:
  Server() {
    spdlog::set_level(spdlog::level::off);
    output().expect({make_layout(PixelFormat::kUyvy, {64, 16})}, /*is_real=*/true);
    output().fill();
  }

  const std::string& dir() const { return folder_.path; }
  Output& output() const { return *fleet_.cameras().front()->outputs().list()->front(); }
  size_t memory_used() const { return budget_.used(); }

  // Until the socket has nothing more to serve.
  void settle() {
    while (poll_until(control_.fd(), POLLIN, 0) != 0) {
      while (poll_until(control_.fd(), POLLIN, 0) != 0) control_.serve();
      finish_tasks();
    }
  }

 private:
  void finish_tasks() {
    while (!worker_.idle()) {
      // A task without a completion ends unannounced.
      poll_until(worker_.fd(), POLLIN, now_ns() + kMillisecond / 10);
      worker_.complete();
    }
  }

  const Folder folder_;
  const Config config_ = parse_config(kConfig, "/fuzz.yaml");
  const MemoryPlan plan_ = choose_plan(config_, [](int) { return std::unique_ptr<Gpu>(); });
  MemoryBudget budget_{size_t{1} << 30, [] { return size_t{1} << 40; }};
  Publisher publisher_{dir()};
  Poison poison_;
  const Context context_{plan_, budget_, publisher_, poison_};
  Fleet fleet_{context_, linux_video(), config_};
  Worker worker_;
  const Replier replier_ = [this](uint64_t peer, Reply reply) { control_.reply(peer, std::move(reply)); };
  LiveControl live_control_{fleet_, worker_, {[this] { return config_; }}, replier_};
  Admissions admissions_{context_, worker_, replier_};
  Requests requests_{context_, fleet_, admissions_, live_control_};
  ControlServer control_{dir(), requests_};
};

std::string converse(Server& server, std::string_view input) {
  const auto socket = UniqueFd::checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  const sockaddr_un address = control_address(server.dir());
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("connect");
  std::string replies;
  for (ssize_t count = 1; count > 0 || !input.empty();) {
    if (!input.empty())
      input.remove_prefix(std::max<ssize_t>(0, ::send(socket.get(), input.data(), input.size(), 0)));
    if (input.empty()) ::shutdown(socket.get(), SHUT_WR);
    server.settle();
    char bytes[16384];
    count = ::recv(socket.get(), bytes, sizeof bytes, 0);
    if (count > 0) replies.append(bytes, count);
  }
  return replies;
}

}  // namespace

void run(std::string_view input) {
  static Server server;
  const size_t slots = server.output().ring().usable_slots();
  const size_t memory = server.memory_used();
  const std::string text = converse(server, input);
  std::string_view replies = text;
  while (!input.empty()) {
    take_until(input, '\n');
    require(!replies.empty(), "every line gets a reply");
    const Json reply = Json::parse(take_until(replies, '\n'));
    if (reply.at("ok").get<bool>()) continue;
    require(reply.at("error") != "system", "no request causes a system error");
    require_printable(reply.at("message").get<std::string>());
  }
  require(replies.empty(), "no line gets two replies");
  server.settle();
  require(server.output().ring().usable_slots() == slots, "a hang-up gives the subscriber's slots back");
  require(server.memory_used() == memory, "a hang-up frees a requested output");
}

}  // namespace fc::fuzz
