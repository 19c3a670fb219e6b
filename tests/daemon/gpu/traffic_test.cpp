// What changes with the load on the GPU: staging on a busy bus, and spinning.
#include <gtest/gtest.h>

#include "tests/daemon/clips.hpp"
#include "tests/daemon/gpu/jetson_model.hpp"

namespace fc::test {
namespace {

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

}  // namespace
}  // namespace fc::test
