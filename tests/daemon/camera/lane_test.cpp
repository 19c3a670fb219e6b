// Lanes for costly outputs, and the moves of outputs to and from them.
#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "tests/daemon/clips.hpp"
#include "tests/daemon/gpu/jetson_model.hpp"

namespace fc::test {
namespace {

// At this rate the camera's thread has no room for kCostly, on any back end.
std::string hurried_camera(const TempDir& dir, const std::string& keys = "") {
  std::string clip(size_t{2} * 32 * 16 * 2, 0);
  std::generate(clip.begin(), clip.end(), std::minstd_rand());
  std::ofstream(dir.path() + "/clip", std::ios::binary) << clip;
  return "cameras: {cam: {file: " + dir.path() + "/clip, format: uyvy, size: 32x16, fps: 1000, " + keys +
         "}}";
}

constexpr Size kCostly{1400, 1240};

framecast::Subscriber ask_for_costly(const Rig& rig) {
  return rig.subscribe("cam", {{"size", to_string(kCostly)}});
}

// The frames of both pictures of the clip, and of both fields if there are any.
std::map<int, std::string> each_picture(framecast::Subscriber subscriber, size_t count) {
  std::map<int, std::string> frames;
  while (frames.size() < count) {
    const framecast::Frame frame = next_frame(subscriber);
    const bool second_field = frame.timestamp_ns() != frame.driver_timestamp_ns();
    frames[frame.driver_sequence() % 2 + 2 * second_field].assign(frame.data(), frame.data() + frame.size());
  }
  return frames;
}

TEST(Lanes, GiveTheBytesOfTheCamerasOwnThread) {
  const TempDir dir;
  for (const std::string keys : {"", "field: interlaced_tb, deinterlace: bob, field_rate: true, "}) {
    const size_t count = keys.empty() ? 2 : 4;
    const std::string configured = keys + "outputs: {big: {size: " + to_string(kCostly) + "}}";
    const auto expected =
        each_picture(Rig(hurried_camera(dir, configured)).subscribe("cam/big", {{"mode", "ordered"}}), count);
    const auto check = [&](const Rig& rig) {
      framecast::Subscriber subscriber =
          rig.subscribe("cam", {{"size", to_string(kCostly)}, {"mode", "ordered"}});
      next_frame(subscriber);
      EXPECT_EQ(rig.camera("cam").at("outputs").at("~1").at("own_thread"), true);
      EXPECT_TRUE(each_picture(std::move(subscriber), count) == expected) << keys;
    };
    check(Rig(hurried_camera(dir, keys)));
    for (const Board board : {Board::kTx2, Board::kDiscrete}) {
      JetsonModel model(board);
      check(Rig("backend: cuda\n" + hurried_camera(dir, keys), opener_of(model)));
    }
  }
}

// Holds or fails the costly conversion alone.
struct ChokedGpu : ForwardingGpu {
  using ForwardingGpu::ForwardingGpu;
  void launch(const Stream& stream, const Job& job) override {
    if (job.output.size == kCostly) {
      ++launches;
      if (fails.exchange(false)) throw GpuError("launching the conversion: out of resources");
      open.wait_until(kNever);
    }
    ForwardingGpu::launch(stream, job);
  }
  Event open;
  std::atomic<int> launches{0};
  std::atomic<bool> fails{false};
};

TEST(Lanes, AConversionThatNeverEndsCostsOtherSubscribersNothing) {
  const TempDir dir;
  JetsonModel model(Board::kTx2);
  ChokedGpu gpu(model);
  const Rig rig("backend: cuda\n" + hurried_camera(dir), opener_of(gpu));
  std::shared_ptr<void> choke(nullptr, [&](void*) { gpu.open.set(); });
  framecast::Subscriber plain = rig.subscribe("cam"), small = rig.subscribe("cam", {{"size", "8x8"}});
  next_frame(small);
  const size_t used = rig.status().at("memory").at("used");
  {
    const framecast::Subscriber greedy = ask_for_costly(rig);
    wait_for([&] { return gpu.launches == 1; }, "the costly conversion");
    for (int i = 0; i < 20; ++i) {
      next_frame(plain);
      next_frame(small);
    }
    const Json outputs = rig.camera("cam").at("outputs");
    EXPECT_EQ(outputs.at("~1").at("own_thread"), false);
    EXPECT_EQ(outputs.at("~2").at("frames"), 0);
    EXPECT_GE(outputs.at("~2").at("dropped"), 17);
  }
  wait_for([&] { return rig.camera("cam").at("outputs").count("~2") == 0; }, "its subscriber to have left");
  {
    framecast::Subscriber newcomer = rig.subscribe("cam", {{"size", "4x4"}});
    next_frame(newcomer);
  }
  choke.reset();
  wait_for([&] { return rig.status().at("memory").at("used") == used; },
           "the lane's memory to be given back");
}

TEST(Lanes, ACameraReopensWhileAConversionNeverEnds) {
  const TempDir dir;
  JetsonModel model(Board::kTx2);
  ChokedGpu gpu(model);
  const Rig rig("backend: cuda\n" + hurried_camera(dir), opener_of(gpu));
  const std::shared_ptr<void> choke(nullptr, [&](void*) { gpu.open.set(); });
  framecast::Subscriber plain = rig.subscribe("cam");
  const framecast::Subscriber greedy = ask_for_costly(rig);
  wait_for([&] { return gpu.launches == 1; }, "the costly conversion");
  EXPECT_NO_THROW(restart_and_wait(rig, "cam", plain));
}

TEST(Lanes, AThinRequestStartsOnOneThoughItsFramesAreSmall) {
  const Rig rig("cameras: {cam: {pattern: bars, size: 1920x1080, fps: 0.01}}");
  rig.wait_state("cam", "streaming");
  const framecast::Subscriber thin = rig.subscribe("cam", {{"size", "16x16384"}});
  EXPECT_EQ(rig.camera("cam").at("outputs").at("~1").at("own_thread"), true);
}

TEST(Lanes, AFailedConversionCostsOneFrameOfItsOwn) {
  const TempDir dir;
  JetsonModel model(Board::kTx2);
  ChokedGpu gpu(model);
  gpu.open.set();
  gpu.fails = true;
  const Rig rig("backend: cuda\n" + hurried_camera(dir), opener_of(gpu));
  framecast::Subscriber greedy = ask_for_costly(rig);
  next_frame(greedy);
  EXPECT_GE(gpu.launches, 2);
  EXPECT_EQ(rig.camera("cam").at("reconnects"), 0);
}

TEST(Lanes, SmallCropsOfALargePictureNeedNone) {
  const Rig rig("cameras: {cam: {pattern: bars, size: 3840x2160}}");
  rig.wait_state("cam", "streaming");
  const framecast::Subscriber crop = rig.subscribe("cam", {{"format", "gray"}, {"crop", "0,0,64,64"}});
  EXPECT_EQ(rig.camera("cam").at("outputs").at("~1").at("own_thread"), false);
}

bool has_own_thread(const Rig& rig, const char* output) {
  return rig.camera("cam").at("outputs").at(output).at("own_thread");
}

// Makes each pixel of a conversion seem to take `factor` times as long.
struct SlowGpu : ForwardingGpu {
  using ForwardingGpu::ForwardingGpu;
  int64_t elapsed_ns(const Stopwatch& stopwatch) override {
    return factor * ForwardingGpu::elapsed_ns(stopwatch);
  }
  std::atomic<int64_t> factor{1};
};

TEST(Lanes, AnOutputFollowsItsMeasuredCostToALaneAndBack) {
  JetsonModel model(Board::kOrin);
  SlowGpu gpu(model);
  const Rig rig("backend: cuda\ncameras: {cam: {pattern: bars, size: 64x48, fps: 200}}", opener_of(gpu));
  framecast::Subscriber subscriber = rig.subscribe("cam", {{"size", "32x24"}, {"mode", "ordered"}});
  uint64_t last = next_frame(subscriber).driver_sequence();
  const auto read_until = [&](bool on_lane) {
    wait_for(
        [&] {
          const uint64_t sequence = next_frame(subscriber).driver_sequence();
          EXPECT_GT(sequence, std::exchange(last, sequence));
          return has_own_thread(rig, "~1") == on_lane;
        },
        "the output to move");
  };
  EXPECT_FALSE(has_own_thread(rig, "~1"));
  const size_t used = rig.status().at("memory").at("used");
  gpu.factor = 10000;
  read_until(/*on_lane=*/true);
  gpu.factor = 1;
  read_until(/*on_lane=*/false);
  wait_for([&] { return rig.status().at("memory").at("used") == used; }, "the lane to end");
}

TEST(Lanes, AConfiguredOutputKeepsTheCamerasThreadWhateverItCosts) {
  JetsonModel model(Board::kOrin);
  SlowGpu gpu(model);
  gpu.factor = 10000;
  const Rig rig("backend: cuda\ncameras: {cam: {pattern: bars, size: 64x48, fps: 200}}", opener_of(gpu));
  framecast::Subscriber subscriber = rig.subscribe("cam");
  for (int i = 0; i < 10; ++i) next_frame(subscriber);
  EXPECT_FALSE(has_own_thread(rig, "rgba"));
}

}  // namespace
}  // namespace fc::test
