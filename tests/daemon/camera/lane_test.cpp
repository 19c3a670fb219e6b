// What changes with the load: lanes for costly outputs, staging on a busy bus, spinning, and bands on the
// CPU.
#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "ipc/client/spin_window.hpp"
#include "kernels/cpu/convert.hpp"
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

struct WatchedGpu : ForwardingGpu {
  using ForwardingGpu::ForwardingGpu;
  void copy(const Stream& stream, const ConstImage& from, const Image& to) override {
    ++(from.format == PixelFormat::kRgba ? downloads : uploads);
    ForwardingGpu::copy(stream, from, to);
  }
  std::atomic<int> uploads{0}, downloads{0};
};

TEST(BusyBus, FramesAreStagedOnlyWhileOtherWorkIsUnderWay) {
  JetsonModel model(Board::kDiscrete);
  const auto gpu = std::make_shared<WatchedGpu>(model);
  const Clips clips(1, kSmall, 500);
  const Rig rig(clips.yaml(), plan_for(gpu, MemoryChoice::kAuto));
  EXPECT_EQ(clips.wrong_frames(rig, 10), 0);
  EXPECT_EQ(gpu->uploads + gpu->downloads, 0);
  const Traffic::Turn other_camera(gpu->traffic());
  EXPECT_EQ(clips.wrong_frames(rig, 10), 0);
  EXPECT_GE(std::min<int>(gpu->uploads, gpu->downloads), 8);
}

// Frames come every `period_us`, to a bus that takes the given time for one by each route.
// Returns the share of them that it staged.
double share_staged(BusRoute& route, int64_t& now_ns, int period_us, int copies_us, int kernels_us,
                    int64_t for_ns = 10 * kSecond) {
  constexpr double kMostBacklog = 96;
  double backlog = 0;
  int frames = 0, staged = 0;
  for (const int64_t end_ns = now_ns + for_ns; now_ns < end_ns; ++frames) {
    const int service_us = route.staged() ? copies_us : kernels_us;
    staged += route.staged();
    now_ns += int64_t{1000} * (backlog >= 1 ? service_us : std::max(service_us, period_us));
    backlog = std::clamp(backlog + 1.0 * service_us / period_us - 1, 0.0, kMostBacklog);
    route.finished(now_ns, static_cast<int>(backlog));
  }
  return 1.0 * staged / frames;
}

TEST(BusyBus, AFullOneTakesTheRouteThatCarriesMore) {
  int64_t now_ns = kSecond;
  BusRoute quick_copies, slow_copies, misled;
  EXPECT_EQ(share_staged(quick_copies, now_ns, 174, 160, 177), 1);
  EXPECT_GT(share_staged(quick_copies, now_ns, 150, 160, 177), 0.85);
  EXPECT_LT(share_staged(slow_copies, now_ns, 174, 200, 177), 0.15);
  EXPECT_EQ(share_staged(slow_copies, now_ns, 190, 200, 177), 0) << "only kernels can keep up";
  EXPECT_GT(share_staged(slow_copies, now_ns, 300, 200, 177), 0.95) << "either can";
  share_staged(misled, now_ns, 174, 200, 400, kSecond);
  EXPECT_LT(share_staged(misled, now_ns, 174, 200, 177), 0.3) << "after a bad first second";
}

// The share of frames that may spin, with this many 60 fps cameras.
double share_that_spins(int cameras) {
  Traffic traffic;
  constexpr int64_t kWait = 300 * kMillisecond / 1000;
  const int frames = cameras * 60 * 10;
  int spun = 0;
  for (int frame = 0; frame < frames; ++frame) {
    const int64_t now = 10 * kSecond * frame / frames;
    if (!traffic.may_spin(now)) continue;
    traffic.spun(now, now + kWait);
    ++spun;
  }
  EXPECT_LE(traffic.spun_ns(), 10 * kSecond / Traffic::kSpinShare);
  return static_cast<double>(spun) / frames;
}

TEST(Spinning, AFewCamerasAlwaysMayAndManyHardlyEver) {
  EXPECT_EQ(share_that_spins(4), 1);
  EXPECT_LT(share_that_spins(8), 1);
  EXPECT_LT(share_that_spins(96), 0.01);
}

TEST(Spinning, ASubscriberWatchesOnlyAroundTheNextFrame) {
  SpinWindow window;
  const auto see = [&](uint64_t epoch, uint64_t sequence, int64_t timestamp_ms) {
    framecast_frame_info frame{};
    frame.epoch = epoch;
    frame.sequence = sequence;
    frame.timestamp_ns = timestamp_ms * kMillisecond;
    frame.published_ns = frame.timestamp_ns + kMillisecond;
    window.saw(frame);
    return std::pair(window.from_ns() / 1000, window.until_ns() / 1000);
  };
  EXPECT_EQ(see(7, 1, 100), std::pair(0L, 0L));
  EXPECT_EQ(see(7, 2, 120), std::pair(140400L, 142500L));
  EXPECT_EQ(see(7, 5, 180), std::pair(200400L, 202500L)) << "after two skipped frames";
  EXPECT_EQ(see(7, 6, 182), std::pair(184500L, 185500L)) << "half the time at most";
  EXPECT_EQ(see(8, 9, 200), std::pair(0L, 0L)) << "in a new epoch";
}

TEST(Spinning, OnlyAnOrdinaryThreadDoesIt) {
  for (const int policy :
       {SCHED_OTHER, SCHED_BATCH}) {  // the second stands for any other, and needs no right
    JetsonModel model(Board::kDiscrete);
    const auto gpu = std::make_shared<WatchedGpu>(model);
    std::async(std::launch::async, [&] {
      const sched_param none{};
      ASSERT_EQ(::sched_setscheduler(0, policy, &none), 0);
      const Clips clips(1, kSmall, 500);
      EXPECT_EQ(clips.wrong_frames(Rig(clips.yaml(), plan_for(gpu, MemoryChoice::kAuto)), 3), 0);
    }).get();
    EXPECT_EQ(gpu->traffic().spun_ns() > 0, policy == SCHED_OTHER);
  }
}

TEST(Bands, GiveTheBytesOfOneThreadInEveryFormat) {
  BandPool pool(3);
  const auto check_all = [&](Size size) {
    for (const FormatInfo& from : kFormats) {
      for (const FormatInfo& to : kFormats) {
        if (!from.input || from.model == ColourModel::kCompressed || !to.output) continue;
        if (to.format == PixelFormat::kNv12 && size.height % 2 != 0) continue;
        const ImageLayout in = make_layout(from.format, size), out = make_layout(to.format, size);
        std::vector<uint8_t> input(in.bytes), alone(out.bytes), shared(out.bytes, 0xAA);
        std::generate(input.begin(), input.end(), std::minstd_rand());
        Job job{
            const_view_of(in, input.data()), {Matrix::kBt709, Range::kLimited}, view_of(out, alone.data())};
        cpu::convert(job);
        job.output = view_of(out, shared.data());
        pool.convert(job);
        EXPECT_TRUE(shared == alone) << from.name << " to " << to.name << " at " << to_string(size);
      }
    }
  };
  // Two callers at once, as with two cameras.
  const auto other = std::async(std::launch::async, check_all, Size{34, 193});
  check_all({36, 258});
}

}  // namespace
}  // namespace fc::test
