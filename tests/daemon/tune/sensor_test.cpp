// Automatic exposure through the daemon, on fake devices.
#include "daemon/capture/v4l2/tegra.hpp"
#include "daemon/tune/exposure_driver.hpp"
#include "tests/daemon/capture/fixture.hpp"
#include "tests/daemon/tune/simulated_sensor.hpp"

namespace fc::test {
namespace {

class RawSensor : public FakeCapture {
 protected:
  // As Jetson's driver has an IMX219 at 30 fps. Each stream starts with the mode's own exposure and gain.
  void make_tegra() {
    exposure_id = kTegraExposure;
    gain_id = kTegraGain;
    video.chip = 186;
    shift = 4;
    camera->change([](FakeState& state) {
      state.driver = "tegra-video";
      state.modes = {{V4L2_PIX_FMT_SRGGB10, SimulatedSensor::kSize, {30}}};
      state.listed = {{kTegraExposure, {"Exposure", V4L2_CTRL_TYPE_INTEGER64, 13, 683709}},
                      {kTegraGain, {"Gain", V4L2_CTRL_TYPE_INTEGER64, 16, 170}},
                      {kTegraFrameRate, {"Frame Rate", V4L2_CTRL_TYPE_INTEGER64, 2000000, 30000000}}};
      state.controls = {
          {kTegraExposure, 13}, {kTegraGain, 16}, {kTegraFrameRate, 2000000}, {kTegraOverrideEnable, 0}};
    });
  }

  // Its exposure counts 100 us.
  void make_usb(bool has_own_mode) {
    microseconds = 100;
    camera->change([&](FakeState& state) {
      state.modes = {{V4L2_PIX_FMT_SRGGB10, SimulatedSensor::kSize, {30}}};
      state.listed = {{exposure_id, {"Exposure Time, Absolute", V4L2_CTRL_TYPE_INTEGER, 1, 10000}},
                      {gain_id, {"Gain", V4L2_CTRL_TYPE_INTEGER, 16, 170}}};
      state.controls = {{exposure_id, 1}, {gain_id, 16}};
      if (!has_own_mode) return;
      state.listed[V4L2_CID_EXPOSURE_AUTO] = {"Auto Exposure", V4L2_CTRL_TYPE_MENU, 0, 3};
      state.listed[exposure_id].governor = V4L2_CID_EXPOSURE_AUTO;
      state.controls[V4L2_CID_EXPOSURE_AUTO] = V4L2_EXPOSURE_APERTURE_PRIORITY;
    });
  }

  // Gives a frame by what has reached the sensor, and returns its mean green. With a `light` of 1, 10 ms are
  // right.
  double expose(double light) {
    FakeState state = camera->state();
    constexpr int kModesOwnGain = 160, kModesOwnMicroseconds = 20000;
    const int modes_own_exposure = kModesOwnMicroseconds / microseconds;
    const double time = state.sensor.emplace(exposure_id, modes_own_exposure).first->second * microseconds;
    const double level =
        0.194 * light * time / 10000 * state.sensor.emplace(gain_id, kModesOwnGain).first->second / 16;
    Shot shot;
    shot.bytes = sensor.frame(level, shift);
    shot.stamp_ns = stamp_ns += kSecond / 30;
    camera->push({shot});
    camera->wait_until_taken();
    return level;
  }

  Json isp() const { return rig->camera("cam").at("isp"); }

  void settle(double light) {
    int good = 0;
    wait_for([&] { return (good = std::abs(std::log2(expose(light) / 0.194)) < 0.25 ? good + 1 : 0) == 20; },
             "the exposure to settle");
  }
  void expose_until(double light, const char* key, const Json& value) {
    wait_for([&] { return expose(light) >= 0 && !isp().is_null() && isp().at(key) == value; }, key);
  }

  uint32_t exposure_id = V4L2_CID_EXPOSURE_ABSOLUTE, gain_id = V4L2_CID_GAIN;
  int microseconds = 1, shift = 0;
  int64_t stamp_ns = now_ns();
  SimulatedSensor sensor;
};

TEST_F(RawSensor, ATegraSensorIsExposedInItsOwnUnitsAndKeepsItsRate) {
  make_tegra();
  start("isp: {black_level: 64}");
  settle(1);
  EXPECT_NEAR(isp().at("exposure").get<double>(), 10000, 2000);
  EXPECT_EQ(camera->state().sensor.at(kTegraGain), 16);
  settle(1.0 / 16);
  EXPECT_EQ(isp().at("auto_exposure"), true);
  EXPECT_EQ(isp().at("exposure"), 31666);
  EXPECT_NEAR(isp().at("gain").get<double>(), 81, 16);
  EXPECT_NEAR(isp().at("white_balance")[0].get<double>(), 1 / sensor.red, 0.05);
  EXPECT_EQ(camera->state().sensor.count(kTegraFrameRate), 0U);
  EXPECT_EQ(rig->camera("cam").at("sample_shift"), 4);
}

TEST_F(RawSensor, WithNoKeysThePictureIsWellExposedAndNeutral) {
  make_usb(/*has_own_mode=*/false);
  start();
  for (int frame = 0; frame < 30; ++frame) expose(1);
  framecast::Subscriber subscriber = rig->subscribe("cam", {{"size", "1x1"}});
  wait_for(
      [&] {
        expose(1);
        const std::optional<framecast::Frame> frame = subscriber.next(std::chrono::milliseconds(5));
        const auto is_mid_gray = [&](uint8_t value) {
          return std::abs(value - frame->data()[1]) <= 3 && std::abs(value - 113) <= 10;
        };
        return frame && std::all_of(frame->data(), frame->data() + 3, is_mid_gray);
      },
      "a mid-gray picture");
}

TEST_F(RawSensor, AControlThatTheUserSetsEndsIt) {
  make_usb(/*has_own_mode=*/false);
  start("isp: {black_level: 64}");
  settle(1);
  framecast::set_controls("cam", {{"exposure_time_absolute", "7"}}, rig->dir());
  expose_until(1, "auto_exposure", false);
  for (int frame = 0; frame < 40; ++frame) expose(1);
  EXPECT_EQ(isp().at("exposure"), 7);
  EXPECT_EQ(camera->state().sensor.at(gain_id), 16);
}

TEST_F(RawSensor, IfAskedForItDrivesTheControlThatTheUserHasLeft) {
  make_usb(/*has_own_mode=*/false);
  start("controls: {exposure_time_absolute: 20}, isp: {black_level: 64, auto_exposure: true}");
  settle(1);
  EXPECT_EQ(isp().at("exposure"), 20);
}

TEST_F(RawSensor, ADevicesOwnModeIsLeftAloneUnlessItIsAskedFor) {
  make_usb(/*has_own_mode=*/true);
  start();
  expose_until(1, "gain", 16);
  for (int frame = 0; frame < 20; ++frame) expose(1);
  EXPECT_EQ(isp().at("auto_exposure"), false);
  EXPECT_THAT(camera->state().sensor, testing::IsEmpty());
  rig.reset();
  start("isp: {black_level: 64, auto_exposure: true}");
  settle(1);
  EXPECT_EQ(camera->state().controls.at(V4L2_CID_EXPOSURE_AUTO), V4L2_EXPOSURE_MANUAL);
}

TEST_F(RawSensor, ADeviceGetsItsOwnModeBackWhenTheCameraCloses) {
  const auto mode = [&] { return camera->state().controls.at(V4L2_CID_EXPOSURE_AUTO); };
  make_usb(/*has_own_mode=*/true);
  start("isp: {auto_exposure: true}");
  expose_until(1, "auto_exposure", true);
  EXPECT_EQ(mode(), V4L2_EXPOSURE_MANUAL);
  rig.reset();
  EXPECT_EQ(mode(), V4L2_EXPOSURE_APERTURE_PRIORITY);
}

TEST(ExposureDriver, HandsTheSensorBackWhenItIsNoLongerAskedFor) {
  struct ClaimedSensor : Sensor {
    SensorState read(int64_t /*period_ns*/) override { return {{Dial{5, 1, 9}, std::nullopt}, false}; }
    bool take_over(const Dials& /*dials*/) override { return is_taken = true; }
    bool move(const Dials& /*from*/, const Dials& /*to*/) override { return true; }
    void hand_back() override { is_taken = false; }
    uint64_t starts() const override { return 0; }
    std::atomic<bool> is_taken{false};
  } sensor;
  ExposureDriver driver(sensor);
  for (const std::optional<bool> configured : {std::optional(true), std::optional<bool>()}) {
    wait_for(
        [&] {
          driver.post({ExposureLoop::kTargetBrightness, kSecond / 30, configured});
          return driver.report().is_automatic == configured.has_value();
        },
        "the driver to follow the configuration");
    EXPECT_EQ(sensor.is_taken, configured.has_value());
  }
}

TEST_F(RawSensor, AWriteThatHangsCostsNoFrame) {
  make_usb(/*has_own_mode=*/false);
  start();
  camera->change([](FakeState& state) { state.blocked = VIDIOC_S_EXT_CTRLS; });
  expose(1);
  wait_for([&] { return camera->state().waiting_in_call == 1; }, "the write to hang");
  for (int frame = 0; frame < 20; ++frame) expose(1);
  EXPECT_EQ(rig->camera("cam").at("frames"), 21);
  camera->change([](FakeState& state) { state.blocked = 0; });
}

TEST_F(RawSensor, StatusSaysWhyItHasNoEffect) {
  const auto warns_that = [&](const std::string& words) {
    wait_for(
        [&] {
          return expose(1) >= 0 && rig->camera("cam").at("warnings").dump().find(words) != std::string::npos;
        },
        words);
  };
  make_usb(/*has_own_mode=*/false);
  camera->change(
      [&](FakeState& state) { state.listed[exposure_id].error = state.listed[gain_id].error = EIO; });
  start();
  warns_that("the driver refuses");
  rig.reset();
  make_usb(/*has_own_mode=*/false);
  start("controls: {exposure_time_absolute: 20, gain: 20}, isp: {auto_exposure: true}");
  warns_that("is left for it to change");
  rig.reset();
  camera->change([](FakeState& state) { state.listed.clear(); });
  start("isp: {auto_exposure: true}");
  warns_that("no exposure or gain control");
}

}  // namespace
}  // namespace fc::test
