// Choosing a mode, and believing only what the driver grants.
#include "tests/daemon/capture/fixture.hpp"

namespace fc::test {
namespace {

using Mode = FakeCapture;

TEST_F(Mode, ASubstitutedFormatLeavesTheCameraOfflineListingItsModes) {
  camera->change([](FakeState& state) {
    state.modes = {{V4L2_PIX_FMT_UYVY, {640, 480}, {30, 60}}, {V4L2_PIX_FMT_H264, {1280, 720}}};
    state.always_grants = {V4L2_PIX_FMT_YUYV, {1280, 720}};
  });
  start("format: uyvy, size: 1920x1080");
  const std::string text = reason("offline", "mode_unavailable");
  EXPECT_THAT(text, ::testing::ContainsRegex("uyvy 1920x1080 and got (YUYV|yuyv) 1280x720"));
  EXPECT_THAT(text, HasSubstr("uyvy: 640x480 at 30/60 fps; H264, which framecast cannot read"));
  EXPECT_EQ(camera->state().stream_ons, 0);
}

TEST_F(Mode, VideoGoesBeforeALargerModeOfSensorDataUnlessOnlyThatHasTheSize) {
  camera->change([](FakeState& state) {
    state.modes = {
        {V4L2_PIX_FMT_SRGGB10, {128, 96}}, {V4L2_PIX_FMT_Y16, {128, 96}}, {V4L2_PIX_FMT_UYVY, {64, 48}, {9}}};
  });
  const auto format_with = [&](const std::string& keys) {
    rig.reset();
    start(keys);
    camera->push();
    return rig->wait_state("cam", "streaming").at("format");
  };
  EXPECT_EQ(format_with(""), "uyvy");
  EXPECT_EQ(format_with("size: 128x96"), "bayer_rggb10");
}

TEST_F(Mode, AKeyThatDoesNotSuitTheGrantedFormatIsNamed) {
  start("isp: {black_level: 64}");
  EXPECT_THAT(reason("offline", "unsuited_key"), HasSubstr("isp: applies to a Bayer camera, not to uyvy"));
}

TEST_F(Mode, AWebcamTakesItsLargestSizeThatReaches30Fps) {
  camera->change([](FakeState& state) {
    state.modes = {{V4L2_PIX_FMT_UYVY, {64, 48}, {60, 30}},
                   {V4L2_PIX_FMT_UYVY, {320, 240}, {60, 30, 15}},
                   {V4L2_PIX_FMT_UYVY, {640, 480}, {10}}};
  });
  start();
  framecast::Subscriber subscriber = watch(*camera);
  const framecast::Frame frame = shoot(subscriber);
  EXPECT_EQ(frame.width(), 320);
  EXPECT_EQ(frame.info().fps_numerator, 30);
}

TEST_F(Mode, UserptrIsUsedWhenAskedForAndItsAbsenceIsNamed) {
  camera->change([](FakeState& state) { state.has_userptr = false; });
  start("io: userptr");
  EXPECT_THAT(reason("offline", "driver_error"), HasSubstr("USERPTR"));
  camera->change([](FakeState& state) { state.has_userptr = true; });
  framecast::Subscriber subscriber = watch(*camera);
  EXPECT_EQ(red_at(shoot(subscriber)), 255);
  EXPECT_EQ(rig->camera("cam").at("io"), "userptr");
}

TEST_F(Mode, AMetadataNodeIsNoCamera) {
  camera->change([](FakeState& state) { state.abilities = V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING; });
  start();
  EXPECT_THAT(reason("offline", "not_a_camera"), HasSubstr("captures no video"));
}

}  // namespace
}  // namespace fc::test
