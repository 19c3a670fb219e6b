// How requested outputs share the CPUs.
#include <gmock/gmock.h>

#include "daemon/camera/cpu_turns.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

bool always() { return true; }
bool never() { return false; }

TEST(CpuTurns, NoMoreRunThanThereAreTurnsAndOneThatIsNotWantedStopsWaiting) {
  CpuTurns turns(2);
  EXPECT_TRUE(turns.take(5, false, never));
  EXPECT_TRUE(turns.take(6, false, never));
  EXPECT_FALSE(turns.take(1, false, never));
  turns.give_back();
  EXPECT_TRUE(turns.take(1, false, never));
}

TEST(CpuTurns, ATurnPassesOnlyToALowerRankAndTheLowestGoesFirst) {
  CpuTurns turns(1);
  ASSERT_TRUE(turns.take(5, false, always));
  std::vector<uint64_t> order;
  std::vector<std::future<void>> lanes;
  const auto start_lane = [&](uint64_t rank) {
    lanes.push_back(std::async(std::launch::async, [&, rank] {
      turns.take(rank, false, always);
      order.push_back(rank);
      turns.give_back();
    }));
    wait_for([&] { return turns.waiting() == lanes.size(); }, "a lane to wait");
  };
  start_lane(9);
  EXPECT_TRUE(turns.take(5, true, always));
  start_lane(3);
  start_lane(2);
  EXPECT_TRUE(turns.take(5, true, always));
  order.push_back(5);
  turns.give_back();
  lanes.clear();
  EXPECT_THAT(order, testing::ElementsAre(2, 3, 5, 9));
}

// Every turn of the process, as lanes that never end would have them.
class AllTurns {
 public:
  AllTurns() {
    while (CpuTurns::of_process().take(0, false, never)) ++taken_;
  }
  AllTurns(const AllTurns&) = delete;
  AllTurns& operator=(const AllTurns&) = delete;
  ~AllTurns() {
    for (; taken_ > 0; --taken_) CpuTurns::of_process().give_back();
  }

 private:
  int taken_ = 0;
};

void wait_for_waiting_lanes(size_t count) {
  wait_for([&] { return CpuTurns::of_process().waiting() == count; }, "lanes to wait, or to give up");
}

TEST(LaneTurns, AConversionEndsWithItsSubscriberOrTheDaemon) {
  const AllTurns turns;
  std::optional<Rig> rig(std::in_place, "cameras: {cam: {pattern: bars, size: 64x48, fps: 100}}");
  framecast::Subscriber plain = rig->subscribe("cam");
  std::optional<framecast::Subscriber> large = rig->subscribe("cam", {{"size", "640x480"}});
  wait_for_waiting_lanes(1);
  next_frame(plain);
  large.reset();
  wait_for_waiting_lanes(0);
  large = rig->subscribe("cam", {{"size", "640x480"}});
  wait_for_waiting_lanes(1);
  rig.reset();
  EXPECT_EQ(CpuTurns::of_process().waiting(), 0);
}

// It is no larger than the picture, and takes far longer than a millisecond.
TEST(LaneTurns, ACostlyNewcomerMakesNoWholeFrameOnASharedCamerasThread) {
  const AllTurns turns;
  const Rig rig(
      "cameras: {cam: {pattern: bars, size: 1920x1080, fps: 1000, outputs: {dot: {crop: [0, 0, 8, 8]}}}}");
  framecast::Subscriber earlier = rig.subscribe("cam/dot");
  next_frame(earlier);
  const framecast::Subscriber costly = rig.subscribe("cam", {{"rotate", "90"}, {"size", "1000x1900"}});
  wait_for_waiting_lanes(1);
  const Json output = rig.camera("cam").at("outputs").at("~1");
  EXPECT_EQ(output.at("frames"), 0);
  EXPECT_GE(output.at("dropped"), 1);
}

}  // namespace
}  // namespace fc::test
