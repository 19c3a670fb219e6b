// What systemd hears, from a daemon with a driver that hangs. tests/vivid has the real systemd.
#include <sys/socket.h>
#include <sys/un.h>

#include "daemon/service/notifier.hpp"
#include "tests/daemon/capture/fixture.hpp"

namespace fc::test {
namespace {

class NotifySocket {
 public:
  explicit NotifySocket(const std::string& path)
      : socket_(UniqueFd::checked(::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0), "socket")) {
    sockaddr_un address{AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    if (::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
      throw_errno("bind");
    ::setenv("NOTIFY_SOCKET", path.c_str(), 1);
    ::setenv("WATCHDOG_USEC", "4", 1);
  }

  // Returns whether the watchdog has been fed since the last call.
  bool listen() {
    bool fed = false;
    char bytes[1024];
    for (ssize_t count = 0; (count = ::recv(socket_.get(), bytes, sizeof bytes, 0)) > 0;) {
      const std::string message(bytes, count);
      fed = fed || message == "WATCHDOG=1";
      if (message.rfind("STATUS=", 0) == 0) status = message.substr(7);
    }
    return fed;
  }

  std::string status;

 private:
  UniqueFd socket_;
};

TEST(Watchdog, IsFedUnlessACameraThreadIsStuck) {
  const TempDir dir;
  NotifySocket systemd(dir.path() + "/notify");
  FakeVideo video;
  const auto hangs = video.plug(0), triggered = video.plug(1);
  const MemoryPlan plan;
  MemoryBudget budget(size_t{1} << 30, [] { return size_t{1} << 40; });
  Publisher publisher(dir.path());
  Poison poison;
  Fleet fleet({plan, budget, publisher, poison}, video,
              parse_config(R"(cameras:
    hangs: {device: /dev/video0, stall_timeout: never}
    triggered: {device: /dev/video1, stall_timeout: never}
    unplugged: {device: /dev/video2}
    slow: {pattern: bars, size: 8x8, fps: 0.01}
    unwatched: {pattern: bars, size: 8x8, on_demand: true})",
                           "/test.yaml"));
  fleet.tend();
  Notifier notifier;
  bool fed = false;
  const auto wait_for_status = [&](const std::string& wanted) {
    wait_for(
        [&] {
          notifier.report(fleet);
          fed = systemd.listen();
          return systemd.status == wanted;
        },
        wanted);
  };
  const std::string healthy = "3 of 5 cameras streaming, 1 idle; unplugged: offline";
  hangs->push();
  triggered->push();
  wait_for_status(healthy);
  EXPECT_TRUE(fed);

  // By the time this one counts as stuck, the others have waited longer.
  hangs->change([](FakeState& state) { state.blocked = VIDIOC_STREAMOFF; });
  fleet.find("hangs")->restart();
  wait_for_status("2 of 5 cameras streaming, 1 idle; hangs: stuck; unplugged: offline");
  EXPECT_FALSE(fed);

  fleet.reload(parse_config("cameras: {other: {pattern: bars, size: 8x8}}", "/test.yaml"));
  wait_for(
      [&] {
        fleet.tend();
        return fleet.summary() == "1 of 1 camera streaming";
      },
      "the new camera");
  notifier.report(fleet);
  EXPECT_FALSE(systemd.listen()) << "a camera that has been removed still holds its device";

  hangs->change([](FakeState& state) { state.blocked = 0; });
  wait_for(
      [&] {
        notifier.report(fleet);
        return systemd.listen();
      },
      "the watchdog to be fed again");
}

}  // namespace
}  // namespace fc::test
