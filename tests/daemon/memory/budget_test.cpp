// Memory is budgeted before it is taken.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "daemon/memory/machine.hpp"
#include "tests/daemon/clips.hpp"
#include "tests/daemon/gpu/jetson_model.hpp"

namespace fc::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr size_t kMib = size_t{1} << 20;

// The text of the `Error` that `action` throws, or nothing.
template <class Error = OverBudget>
std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

// A frame is 1 MiB of RGBA, so on a Nano a camera takes 1 MiB of input, 2 of frame ring and 2 of private
// ring.
std::string two_cameras(const std::string& limit) {
  return "memory_limit: " + limit +
         "\ncameras:\n"
         "  here: {pattern: bars, size: 512x512}\n"
         "  away: {file: /nonexistent/clip, format: uyvy, size: 512x512}\n";
}

TEST(Budget, AConfigurationOverTheLimitIsRefusedBeforeAnyRingIsMade) {
  JetsonModel model(Board::kNano);
  EXPECT_EQ(
      refusal_of([&] { Rig(two_cameras("9 MiB"), opener_of(model)); }),
      "this configuration needs 10.0 MiB, but memory_limit is 9.0 MiB; raise memory_limit, or lower size, "
      "or the number of cameras and outputs");
  EXPECT_EQ(model.managed_allocations(), 0U);
  EXPECT_EQ(Rig(two_cameras("10 MiB"), opener_of(model)).status().at("memory").at("used"), 10 * kMib);
}

TEST(Budget, ASubscriberCannotTakeWhatAnAbsentCameraWillNeed) {
  JetsonModel model(Board::kNano);
  const Rig rig(two_cameras("12 MiB"), opener_of(model));
  rig.wait_state("away", "offline");
  EXPECT_EQ(
      refusal_of<framecast::Error>([&] {
        rig.subscribe("here", {{"hold", "3"}});
      }),
      "this subscriber of here/rgba at 512x512 needs 3.0 MiB, but memory_limit is 12.0 MiB, of which 10.0 "
      "MiB is in use; raise memory_limit, or lower size, or subscribers' hold and backlog");
  framecast::Subscriber modest = rig.subscribe("here", {{"hold", "2"}});
  EXPECT_EQ(next_frame(modest).width(), 512);
  EXPECT_EQ(rig.status().at("memory").at("used"), 12 * kMib);
}

TEST(Budget, AConfigurationOverTheFreeMemoryIsRefused) {
  std::string yaml = "memory_limit: 1000G\ncameras:\n";
  for (int i = 0; i < 128; ++i)
    yaml += "  " + Clips::name(i) + ": {file: /nonexistent/clip, format: uyvy, size: 16384x16384}\n";
  if (machine_memory().free >= 640 * 1024 * kMib) GTEST_SKIP() << "this machine has that much";
  JetsonModel model(Board::kNano);
  EXPECT_THAT(refusal_of([&] { Rig(yaml, opener_of(model)); }),
              AllOf(HasSubstr("needs 640.0 GiB, but the machine has only"), HasSubstr("lower size")));
}

TEST(Budget, APromiseCountsAgainstFreeMemoryUntilItIsTaken) {
  size_t free = 10 * kMib;
  MemoryBudget budget(100 * kMib, [&] { return free; });
  Reservation first(budget), second(budget);
  first.resize(6 * kMib, "first", "size");
  EXPECT_EQ(
      refusal_of([&] { second.resize(5 * kMib, "second", "size"); }),
      "second needs 5.0 MiB, but the machine has only 10.0 MiB free, and other rings are promised 6.0 MiB "
      "(memory_limit is 100.0 MiB); free some memory, or lower size");
  EXPECT_EQ(budget.used(), 6 * kMib);
  free -= 6 * kMib;
  first.set_taken(true);
  second.resize(4 * kMib, "second", "size");
  EXPECT_EQ(budget.used(), 10 * kMib);
}

TEST(Budget, ACameraChecksItsPromiseAgainWhenItTakesIt) {
  const TempDir dir;
  JetsonModel model(Board::kNano);
  const MemoryPlan plan = plan_for(opener_of(model)(0), MemoryChoice::kAuto);
  std::atomic<size_t> free{5 * kMib};
  MemoryBudget budget(100 * kMib, [&] { return free.load(); });
  Publisher publisher(dir.path());
  Poison poison;
  const Event wants_sweep;
  Camera camera({plan, budget, publisher, poison}, linux_video(), wants_sweep,
                parse_config(two_cameras("1G"), "/tmp/test.yaml").cameras.front());
  camera.reserve();
  EXPECT_THAT(refusal_of([&] { budget.check(1, "more", "size"); }), HasSubstr("promised 5.0 MiB"));

  free = 3 * kMib;
  camera.start();
  wait_for([&] { return camera.health().state().at("reason_code") == "memory_limit"; }, "a refusal");
  EXPECT_THAT(
      camera.health().state().at("reason").get<std::string>(),
      HasSubstr("starting here/rgba at 512x512 needs 4.0 MiB, but the machine has only 3.0 MiB free"));
  EXPECT_EQ(model.managed_allocations(), 0U);

  free = 5 * kMib;
  wait_for([&] { return camera.health().state().at("state") == "streaming"; }, "the camera");
  EXPECT_EQ(refusal_of([&] { budget.check(5 * kMib, "more", "size"); }), "");
}

// A machine of 1024 MiB, half of it free.
class FakeMachine : public testing::Test {
 protected:
  FakeMachine() { write("proc/meminfo", "MemTotal: 1048576 kB\nMemFree: 1024 kB\nMemAvailable: 524288 kB"); }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root_.path() + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << "\n";
  }
  static std::string mib(size_t count) { return std::to_string(count * kMib); }
  void expect_mib(size_t total, size_t free) const {
    EXPECT_EQ(machine_memory(root_.path()).total, total * kMib);
    EXPECT_EQ(machine_memory(root_.path()).free, free * kMib);
  }

 private:
  TempDir root_;
};

TEST_F(FakeMachine, CgroupV2AppliesTheTightestAncestorAndDiscountsThePageCache) {
  expect_mib(1024, 512);
  write("proc/self/cgroup", "0::/system.slice/framecast.service");
  write("sys/fs/cgroup/system.slice/framecast.service/memory.max", "max");
  expect_mib(1024, 512);
  write("sys/fs/cgroup/system.slice/memory.max", mib(300));
  write("sys/fs/cgroup/system.slice/memory.current", mib(200));
  write("sys/fs/cgroup/system.slice/memory.stat",
        "anon 1\ninactive_file " + mib(30) + "\nactive_file " + mib(20));
  expect_mib(300, 150);
  write("sys/fs/cgroup/system.slice/framecast.service/memory.max", mib(100));
  write("sys/fs/cgroup/system.slice/framecast.service/memory.current", mib(101));
  expect_mib(100, 0);
}

TEST_F(FakeMachine, CgroupV1ReadsOnlyTheMemoryController) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/daemon\n0::/daemon");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  write("sys/fs/cgroup/memory/other/memory.limit_in_bytes", mib(1));
  expect_mib(1024, 512);
  write("sys/fs/cgroup/memory/daemon/memory.limit_in_bytes", mib(256));
  write("sys/fs/cgroup/memory/daemon/memory.usage_in_bytes", mib(100));
  write("sys/fs/cgroup/memory/daemon/memory.stat", "inactive_file 1\ntotal_inactive_file " + mib(40));
  expect_mib(256, 196);
}

TEST_F(FakeMachine, AContainerSeesItsOwnCgroupAtTheRoot) {
  write("proc/self/cgroup", "0::/");
  write("sys/fs/cgroup/memory.max", mib(64));
  write("sys/fs/cgroup/memory.current", mib(4));
  expect_mib(64, 60);
}

}  // namespace
}  // namespace fc::test
