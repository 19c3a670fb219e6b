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

  // As NVIDIA's sensor framework has it. The mode's own rate is 60.
  void add_frame_rate_control(int32_t units) {
    camera->change([&](FakeState& state) {
      state.listed[kTegraFrameRate] = {"Frame Rate", V4L2_CTRL_TYPE_INTEGER64, 2 * units, 60 * units};
      state.controls[kTegraFrameRate] = 60 * units;
      state.controls[kTegraOverrideEnable] = 0;
    });
  }

  // What the source says once it has started, before any frame could correct that.
  SourceMode started_mode(const std::string& keys) {
    const CameraConfig config =
        parse_config("cameras: {cam: {device: /dev/video0, " + keys + "}}", "a.yaml").cameras[0];
    DropCounts drops;
    SourceOpener opener(config, video, drops);
    const std::unique_ptr<Source> source = opener.open();
    source->start({MemoryPlan(), CaptureWay::kOwn});
    return source->mode();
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

TEST_F(Tegra, ThePausesOfATriggeredCameraAreNoDrops) {
  start("stall_timeout: never");
  for (const int ms : {0, 100, 200, 300, 1800, 1817, 1833, 4000, 4040}) {
    camera->push({{235, 0, 1, {}, kSecond + ms * kMillisecond}});
    camera->wait_until_taken();
  }
  EXPECT_EQ(dropped("driver"), 0);
}

TEST_F(Tegra, TheRateIsSetByItsControlInTheSensorsUnitWhateverSParmSays) {
  // Before L4T 36.4 there is no G_PARM. From then on it gives the listed rate, whatever the sensor does.
  for (const int parm_error : {ENOTTY, 0}) {
    for (const int32_t units : {1000000, 1000, 1}) {
      add_frame_rate_control(units);
      camera->change([&](FakeState& state) {
        state.errors = {{VIDIOC_S_PARM, parm_error}};
        if (parm_error != 0) state.errors[VIDIOC_G_PARM] = parm_error;
      });
      EXPECT_EQ(started_mode("fps: 15").fps, (Rate{15, 1}));
      EXPECT_EQ(camera->state().sensor.at(kTegraFrameRate), 15 * units);
      EXPECT_EQ(started_mode("").fps, (Rate{15, 1})) << "the control outlives the program that set it";
    }
  }
}

TEST_F(Tegra, TheModesOwnRateNeedsNoOverrideAndOneOutOfReachIsAWarning) {
  add_frame_rate_control(1000000);
  EXPECT_EQ(started_mode("fps: 60").fps, (Rate{60, 1}));
  EXPECT_EQ(camera->state().controls.at(kTegraOverrideEnable), 0);
  const SourceMode mode = started_mode("fps: 90");
  EXPECT_EQ(mode.fps, (Rate{60, 1}));
  EXPECT_THAT(mode.warnings, ::testing::ElementsAre(HasSubstr("fps is 90, but")));
  EXPECT_EQ(started_mode("controls: {frame_rate: 20000000}").fps, (Rate{20, 1}));
}

TEST_F(Tegra, TheSensorModeFollowsTheSizeUnlessItIsStated) {
  camera->change([](FakeState& state) {
    state.modes = {
        {V4L2_PIX_FMT_UYVY, {720, 576}}, {V4L2_PIX_FMT_UYVY, {128, 96}}, {V4L2_PIX_FMT_UYVY, {64, 48}}};
    state.listed[kTegraSensorMode] = {"Sensor Mode", V4L2_CTRL_TYPE_INTEGER64, 0, 2};
    state.controls[kTegraSensorMode] = 0;
  });
  EXPECT_EQ(started_mode("size: 128x96").layout.size, (Size{128, 96}));
  EXPECT_EQ(started_mode("").layout.size, (Size{720, 576}));
  const ImageLayout stated = started_mode("controls: {sensor_mode: 2}").layout;
  EXPECT_EQ(stated.size, (Size{64, 48}));
  EXPECT_EQ(stated.stride[0], 128U);
}

TEST_F(Tegra, LowLatencyModeIsOnAtTheStartUnlessItIsStated) {
  camera->change([](FakeState& state) {
    state.listed[kTegraLowLatencyMode] = {"Low Latency Mode", V4L2_CTRL_TYPE_BOOLEAN, 0, 1};
    state.listed[kTegraLowLatencyMode].locks = true;
  });
  started_mode("");
  EXPECT_EQ(camera->state().controls.at(kTegraLowLatencyMode), 1);
  started_mode("controls: {low_latency_mode: off}");
  EXPECT_EQ(camera->state().controls.at(kTegraLowLatencyMode), 0);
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
