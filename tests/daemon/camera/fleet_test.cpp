// What waits for a camera whose driver hangs.
#include "tests/daemon/capture/fixture.hpp"

namespace fc::test {
namespace {

class AReloadThatRemovesAHungCamera : public testing::Test {
 protected:
  static constexpr size_t kCameraBytes = size_t{2} << 20;  // of a 512x512 pattern

  AReloadThatRemovesAHungCamera() {
    fleet.tend();
    hung->push();
    wait_for([&] { return fleet.summary() == "1 of 1 camera streaming"; }, "the camera");
    hung->change([](FakeState& state) { state.blocked = VIDIOC_STREAMOFF; });
  }
  ~AReloadThatRemovesAHungCamera() override { let_go(); }

  void let_go() const {
    hung->change([](FakeState& state) { state.blocked = 0; });
  }
  // Whether one call of tend() gives it its memory and its thread.
  bool starts_at_once(const std::string& yaml) {
    fleet.reload(parse_config(yaml, "/test.yaml"));
    fleet.tend();
    return fleet.find("new")->bytes_to_reserve() == 0;
  }

  const TempDir dir;
  FakeVideo video;
  const std::shared_ptr<FakeCamera> hung = video.plug(0);
  const MemoryPlan plan;
  MemoryBudget budget{size_t{1} << 30, [] { return size_t{1} << 40; }};
  Publisher publisher{dir.path()};
  Poison poison;
  Fleet fleet{{plan, budget, publisher, poison},
              video,
              parse_config("cameras: {hung: {device: /dev/video0, stall_timeout: never}}", "/test.yaml")};
};

TEST_F(AReloadThatRemovesAHungCamera, StartsOneOnAnotherDevice) {
  EXPECT_TRUE(starts_at_once("cameras: {new: {device: /dev/video1, size: 64x48}}"));
}

TEST_F(AReloadThatRemovesAHungCamera, HoldsBackOneOnTheSameDevice) {
  EXPECT_FALSE(starts_at_once("cameras: {new: {device: /dev/video0, size: 64x48}}"));
}

TEST_F(AReloadThatRemovesAHungCamera, KeepsSubscribersFromTheMemoryThatOneWaitsFor) {
  EXPECT_FALSE(starts_at_once("memory_limit: " + std::to_string(kCameraBytes) +
                              "\ncameras: {new: {pattern: bars, size: 512x512}}"));
  Reservation share(budget);
  EXPECT_THROW(share.resize(1, "a subscriber", "size", Claimant::kNewcomer), OverBudget);
  let_go();
  wait_for(
      [&] {
        fleet.tend();
        return fleet.summary() == "1 of 1 camera streaming";
      },
      "the new camera");
}

TEST_F(FakeCapture, AControlThatHangsDelaysNoOtherCamerasControls) {
  video.plug(1)->change([](FakeState& state) { state.bus_info = "fake:other"; });
  start("", "  other: {device: /dev/video1, stall_timeout: never}\n");
  camera->push();
  rig->wait_state("cam", "streaming");
  camera->change([](FakeState& state) { state.blocked = VIDIOC_QUERY_EXT_CTRL; });
  auto hung_answer = std::async(std::launch::async, [&] { return framecast::controls("cam", rig->dir()); });
  wait_for([&] { return camera->state().waiting_in_call == 1; }, "the call to hang");
  EXPECT_NO_THROW(framecast::controls("other", rig->dir()));
  camera->change([](FakeState& state) { state.blocked = 0; });
  EXPECT_THAT(hung_answer.get(), HasSubstr("controls"));
}

}  // namespace
}  // namespace fc::test
