// The quirks of Jetson's capture driver.
#include "daemon/capture/v4l2/tegra.hpp"

#include "tests/daemon/capture/fixture.hpp"

namespace fc::test {
namespace {

class Tegra : public FakeCapture {
 protected:
  Tegra() {
    camera->change([](FakeState& state) {
      state.driver = "tegra-video";
      state.modes = {{V4L2_PIX_FMT_UYVY, {720, 576}}};
      state.controls = {{kTegraBypassMode, 0}, {kTegraPreferredStride, 0}};
    });
  }

  void expect_upright_picture() {
    framecast::Subscriber subscriber = watch(*camera);
    const framecast::Frame frame = shoot(subscriber);
    for (int y = 0; y < frame.height(); ++y) {
      ASSERT_EQ(std::pair(red_at(frame, 359, y), red_at(frame, 360, y)), std::pair(255, 0)) << "row " << y;
    }
    EXPECT_EQ(rig->camera("cam").at("stride"), 1472);
  }
};

TEST_F(Tegra, RowsAreAskedForInMultiplesOf64Bytes) {
  start();
  expect_upright_picture();
}

TEST_F(Tegra, AStatedStrideIsRoundedToo) {
  start("stride: 1440");
  expect_upright_picture();
}

TEST_F(Tegra, AnotherProgramsPreferredStrideAndBypassModeAreCleared) {
  camera->change([](FakeState& state) {
    state.controls = {{kTegraBypassMode, 1}, {kTegraPreferredStride, 1500}};
  });
  start();
  expect_upright_picture();
}

TEST_F(Tegra, AReleaseWithoutTheControlsWorks) {
  camera->change([](FakeState& state) { state.controls.clear(); });
  start();
  expect_upright_picture();
}

TEST_F(Tegra, OtherDriversKeepTheirControlsAndStride) {
  camera->change([](FakeState& state) {
    state.driver = "uvcvideo";
    state.controls = {{kTegraPreferredStride, 1500}};
  });
  start();
  watch(*camera);
  EXPECT_EQ(rig->camera("cam").at("stride"), 1500);
}

TEST_F(Tegra, StampsAreMovedFromItsOwnClock) {
  video.clock_offset_ns = 17 * kSecond;
  start("fps: 1");  // a slow camera's stamps may be old, so a busy test machine does not matter
  framecast::Subscriber subscriber = watch(*camera);
  const int64_t before = now_ns();
  const int64_t stamp = now_ns(CLOCK_MONOTONIC_RAW) + 17 * kSecond + 100 * kMillisecond;
  const framecast::Frame frame = shoot(subscriber, {235, 0, 1, {}, stamp});
  EXPECT_EQ(frame.timestamp_source(), FRAMECAST_TIMESTAMP_DRIVER_OFFSET);
  EXPECT_EQ(frame.driver_timestamp_ns(), stamp / 1000 * 1000);
  EXPECT_GT(frame.timestamp_ns(), before + 50 * kMillisecond);
  EXPECT_LT(frame.timestamp_ns(), frame.dequeued_ns() + 150 * kMillisecond);
}

TEST_F(Tegra, DropsShowAsGapsInTimeThoughTheSequenceHasNone) {
  start();
  const int64_t period = Rate{60, 1}.period_ns();
  for (const int tick : {0, 1, 2, 5, 6, 7, 8, 10}) {
    // Frame 7 comes back damaged and without a stamp, and must not be counted twice.
    camera->push(
        {tick == 7 ? Shot{0, V4L2_BUF_FLAG_ERROR, 1, {}, 0} : Shot{235, 0, 1, {}, kSecond + tick * period}});
    camera->wait_until_taken();
  }
  EXPECT_EQ(dropped("driver"), 3);
  EXPECT_EQ(dropped("damaged"), 1);
}

TEST_F(Tegra, ErrorBuffersAfterASignalLossDoNotFeedTheWatchdog) {
  start("stall_timeout: 100 ms");
  camera->push();
  wait_for(
      [&] {
        camera->push({{0, V4L2_BUF_FLAG_ERROR}});
        return rig->camera("cam").at("reason").get<std::string>().find("only damaged frames") !=
               std::string::npos;
      },
      "the stall to be noticed");
  EXPECT_EQ(rig->camera("cam").at("reason_code"), "stalled");
}

}  // namespace
}  // namespace fc::test
