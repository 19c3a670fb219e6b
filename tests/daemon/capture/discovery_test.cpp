// Finding cameras among nodes that vivid cannot imitate.
#include "daemon/capture/discovery.hpp"

#include <gmock/gmock.h>

#include "core/text.hpp"
#include "tests/daemon/capture/fake_video.hpp"

namespace fc::test {
namespace {

class Discovery : public ::testing::Test {
 protected:
  std::shared_ptr<FakeCamera> plug(int number, const std::function<void(FakeState&)>& describe) {
    std::shared_ptr<FakeCamera> camera = video.plug(number);
    camera->change(describe);
    return camera;
  }

  static std::string summary(const Config& config) {
    std::vector<std::string> parts;
    parts.reserve(config.cameras.size());
    for (const CameraConfig& camera : config.cameras) parts.push_back(camera.name + "=" + camera.location);
    return join(parts, " ");
  }

  std::string configured() {
    return summary(parse_config(cameras_as_yaml(survey_cameras(video)), "test.yaml"));
  }

  FakeVideo video;
  AutoConfig automatic{video};
};

TEST_F(Discovery, ADepthNodeIsNamedAfterTheCamerasThatGiveVideo) {
  plug(0, [](FakeState& state) { state.modes = {{V4L2_PIX_FMT_Z16, {64, 48}}}; });
  video.plug(1);
  EXPECT_EQ(configured(), "cam0=fake:1 cam1=fake:0");
}

TEST_F(Discovery, OtherNodesAreSkippedAndUnusableCamerasExplained) {
  constexpr uint32_t kCapture = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
  int number = 0;
  for (const uint32_t abilities :
       {uint32_t{V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING},
        uint32_t{V4L2_CAP_VIDEO_OUTPUT | V4L2_CAP_STREAMING}, kCapture | V4L2_CAP_VIDEO_M2M,
        kCapture | V4L2_CAP_TOUCH, kCapture | 0x20000000}) {
    plug(number++, [&](FakeState& state) { state.abilities = abilities; });
  }
  plug(5, [](FakeState& state) { state.modes = {{V4L2_PIX_FMT_SRGGB10ALAW8, {64, 48}}}; });
  plug(6, [](FakeState& state) { state.errors[0] = EACCES; });
  const Survey survey = survey_cameras(video);
  EXPECT_TRUE(survey.cameras.empty());
  ASSERT_EQ(survey.left_out.size(), 3);
  EXPECT_THAT(survey.left_out[0], ::testing::HasSubstr("/dev/video4 (Fake camera) needs its pipeline"));
  EXPECT_THAT(survey.left_out[1], ::testing::HasSubstr("Bayer data in a coding which needs an ISP"));
  EXPECT_THAT(survey.left_out[2], ::testing::HasSubstr("usually video"));
  EXPECT_THROW(automatic.load(), std::runtime_error);

  video.plug(7);
  EXPECT_EQ(configured(), "cam0=fake:7");
  EXPECT_THAT(describe_cameras(survey_cameras(video)), ::testing::HasSubstr("Left out:\n  /dev/video4"));
}

TEST_F(Discovery, ABusInfoIsUsedOnlyWhereItFindsOneCamera) {
  for (const int number : {0, 1}) plug(number, [](FakeState& state) { state.bus_info = "shared"; });
  video.link("/dev/v4l/by-path/it's #1", 1);
  video.link("/dev/v4l/by-path/gone", 9);
  video.plug(2);
  plug(3, [](FakeState& state) {
    state.bus_info = "fake:2";
    state.abilities = V4L2_CAP_META_CAPTURE | V4L2_CAP_STREAMING;
  });
  EXPECT_EQ(configured(), "cam0=/dev/v4l/by-path/it's #1 cam1=/dev/video0 cam2=fake:2");
}

TEST_F(Discovery, ADriversTextStaysText) {
  plug(0, [](FakeState& state) {
    state.card = "a\n  b: {pattern: bars}\x1b[2J\xe2\x80\xa8\xff";
    state.bus_info = "x\ny: 1";
  });
  plug(1, [](FakeState& state) { state.bus_info = "*a: 'b' #{c}"; });
  EXPECT_EQ(configured(), "cam0=*a: 'b' #{c} cam1=/dev/video0");
  const Survey survey = survey_cameras(video);
  EXPECT_THAT(describe_cameras(survey), ::testing::HasSubstr("a\\x0a  b: {pattern: bars}\\x1b[2J"));
  EXPECT_THAT(cameras_as_yaml(survey), ::testing::HasSubstr("\\x1b[2J\\xe2\\x80\\xa8\\xff"));
}

TEST_F(Discovery, TheYamlGivesOnlyTheLargestModes) {
  plug(0, [](FakeState& state) {
    state.modes.clear();
    for (const int side : {10, 50, 30, 20, 40})
      state.modes.push_back({V4L2_PIX_FMT_YUYV, {side, side}, {5, 30}});
  });
  const Survey survey = survey_cameras(video);
  EXPECT_THAT(cameras_as_yaml(survey),
              ::testing::HasSubstr(" 50x50 at 30 fps, 40x40 at 30 fps, 30x30 at 30 fps, 2 smaller\n"));
  EXPECT_THAT(describe_cameras(survey), ::testing::HasSubstr("  yuyv\n    10x10 at 5/30 fps\n    50x50 at"));
}

TEST_F(Discovery, ServedCamerasKeepTheirNamesAndAddressesAsOthersComeAndGo) {
  const std::shared_ptr<FakeCamera> first = video.plug(5), second = video.plug(6);
  EXPECT_EQ(summary(automatic.load()), "cam0=fake:5 cam1=fake:6");
  video.unplug(first);
  video.link("/dev/v4l/by-path/late", 6);
  const std::shared_ptr<FakeCamera> third = video.plug(1);
  EXPECT_EQ(summary(automatic.load()), "cam1=fake:6 cam2=fake:1");

  second->change([](FakeState& state) { state.errors[0] = EBUSY; });
  EXPECT_EQ(summary(automatic.load()), "cam1=fake:6 cam2=fake:1");
  video.unplug(second);
  video.unplug(third);
  EXPECT_THROW(automatic.load(), ConfigError);
  video.plug(2, first);
  EXPECT_EQ(summary(automatic.load()), "cam0=fake:5");
}

}  // namespace
}  // namespace fc::test
