// Drivers and cameras that bend V4L2's rules, or do not do as they say.
#include "config/edid.hpp"
#include "daemon/capture/discovery.hpp"
#include "tests/daemon/capture/fixture.hpp"
#include "tests/daemon/prepare/ramp.hpp"

namespace fc::test {
namespace {

class Quirks : public FakeCapture {
 protected:
  Json status_once_streaming() {
    const FramePump pump(camera);
    return rig->wait_state("cam", "streaming");
  }

  // Pushes frames whose stamps are `period_ns` apart, and returns those that come of them.
  std::vector<framecast_frame_info> film(framecast::Subscriber& subscriber, int count, int64_t period_ns) {
    std::vector<framecast_frame_info> frames;
    for (int shot = 0; shot < count; ++shot) {
      stamp_ns += period_ns;
      camera->push({{235, 0, 1, {}, stamp_ns}});
      camera->wait_until_taken();
      while (const auto frame = subscriber.next(std::chrono::seconds(0))) frames.push_back(frame->info());
    }
    return frames;
  }

  int64_t stamp_ns = kSecond;
};

TEST_F(Quirks, AReceiverThatTakesOneOfItsFormatsStreamsInThatOne) {
  camera->change([](FakeState& state) {
    state.modes = {
        {V4L2_PIX_FMT_UYVY, {64, 48}}, {V4L2_PIX_FMT_YUYV, {64, 48}}, {V4L2_PIX_FMT_VYUY, {64, 48}}};
    state.only_fourcc = state.format.pixelformat = V4L2_PIX_FMT_VYUY;
  });
  start();
  EXPECT_EQ(status_once_streaming().at("format"), "vyuy");
  start("format: yuyv");
  EXPECT_THAT(reason("offline", "mode_unavailable"), HasSubstr("refuses, and it keeps vyuy 64x48"));
}

TEST_F(Quirks, ADriverThatLetsNothingBeSetStreamsWhatItHas) {
  camera->change([](FakeState& state) { state.errors[VIDIOC_S_FMT] = ENOTTY; });
  start();
  EXPECT_EQ(status_once_streaming().at("width"), 64);
}

TEST_F(Quirks, RatesThatAreGivenAsSpansDecideTheFormat) {
  camera->change([](FakeState& state) {
    state.modes = {{V4L2_PIX_FMT_UYVY, {64, 48}, {10, 1}, true},
                   {V4L2_PIX_FMT_YUYV, {64, 48}, {60, 1}, true}};
  });
  for (const auto& [keys, format, fps] :
       {std::tuple("fps: 25", "yuyv", 25U), {"fps: 7", "uyvy", 7U}, {"", "yuyv", 30U}}) {
    start(keys);
    EXPECT_EQ(status_once_streaming().at("format"), format) << keys;
    EXPECT_EQ(camera->state().interval.denominator, fps) << keys;
  }
  EXPECT_THAT(describe_cameras(survey_cameras(video)), HasSubstr("64x48 at 1 to 60 fps"));
}

TEST_F(Quirks, ALoopbackDeviceIsACameraThoughACodecIsNot) {
  camera->change([](FakeState& state) { state.abilities |= V4L2_CAP_VIDEO_OUTPUT | V4L2_CAP_VIDEO_M2M; });
  start();
  reason("offline", "not_a_camera");
  camera->change([](FakeState& state) { state.driver = "v4l2 loopback"; });
  EXPECT_EQ(status_once_streaming().at("reason"), "");
}

TEST_F(Quirks, AStatedStrideIsUsedIfTheBuffersBearItOut) {
  camera->change([](FakeState& state) { state.claimed_stride = 128; });
  start("stride: 160");
  framecast::Subscriber subscriber = watch(*camera);
  const framecast::Frame frame = shoot(subscriber);
  EXPECT_EQ(std::pair(red_at(frame, 31, 47), red_at(frame, 32, 47)), std::pair(255, 0));
  EXPECT_THAT(rig->camera("cam").at("warnings").dump(), HasSubstr("stride is 160, but the driver says 128"));

  camera->change([](FakeState& state) { state.spare_bytes = 100; });
  start("stride: 160");
  const Json status = status_once_streaming();
  EXPECT_EQ(status.at("stride"), 128);
  EXPECT_THAT(status.at("warnings").dump(), HasSubstr("the driver says 128, which is used"));
}

TEST_F(Quirks, AnUntaggedPictureGoesByItsHeightExceptFromAWebcam) {
  for (const auto& [driver, height, matrix] :
       {std::tuple("fake", 720, "bt709"), {"fake", 576, "bt601"}, {"uvcvideo", 720, "bt601"}}) {
    camera->change([driver = driver, height = height](FakeState& state) {
      state.driver = driver;
      state.modes = {{V4L2_PIX_FMT_UYVY, {64, height}}};
      state.format.colorspace = V4L2_COLORSPACE_DEFAULT;
    });
    start();
    EXPECT_EQ(status_once_streaming().at("matrix"), matrix) << driver << " " << height;
    rig.reset();
  }
}

TEST_F(Quirks, FramesAreLabelledWithTheRateThatTheyComeAt) {
  start("fps: 60");
  framecast::Subscriber subscriber = watch(*camera);
  for (const uint32_t fps : {15, 60, 100}) {
    const framecast_frame_info last = film(subscriber, 20, kSecond / fps).back();
    EXPECT_EQ((Rate{last.fps_numerator, last.fps_denominator}), (Rate{fps, 1})) << fps;
  }
}

TEST_F(Quirks, AnOutputsRateHoldsThoughTheDriverUnderstatesItsOwn) {
  camera->change([](FakeState& state) { state.modes = {{V4L2_PIX_FMT_UYVY, {64, 48}, {1}}}; });
  start("fps: 1, outputs: {thin: {fps: 1}}");
  framecast::Subscriber subscriber = watch(*camera, "cam/thin");
  film(subscriber, 20, 10 * kMillisecond);
  const int64_t start_ns = now_ns();
  const size_t frames = film(subscriber, 40, 10 * kMillisecond).size();
  EXPECT_LE(frames, 1 + (now_ns() - start_ns) / kSecond);
}

TEST_F(Quirks, ControlsAreListedAndSetWithTheOldCallsAlone) {
  camera->change([](FakeState& state) {
    for (const unsigned long call : {VIDIOC_QUERY_EXT_CTRL, VIDIOC_G_EXT_CTRLS, VIDIOC_S_EXT_CTRLS})
      state.errors[call] = ENOTTY;
    state.listed = {{V4L2_CID_CONTRAST, {"Contrast"}}, {V4L2_CID_PRIVATE_BASE + 1, {"Comb Filter"}}};
    state.controls = {{V4L2_CID_CONTRAST, 0}, {V4L2_CID_PRIVATE_BASE + 1, 0}};
  });
  start("controls: {contrast: 77, comb_filter: 3}");
  EXPECT_EQ(status_once_streaming().at("warnings"), Json::array());
  EXPECT_EQ(camera->state().controls,
            (std::map<uint32_t, int32_t>{{V4L2_CID_CONTRAST, 77}, {V4L2_CID_PRIVATE_BASE + 1, 3}}));
}

TEST_F(Quirks, BrokenControlsHideNoOthers) {
  camera->change([](FakeState& state) {
    state.listed = {{V4L2_CID_BRIGHTNESS, {"Brightness"}},
                    {V4L2_CID_HUE, {"Hue"}},
                    {V4L2_CID_GAIN, {"Gain"}},
                    {V4L2_CID_FOCUS_ABSOLUTE, {"Focus"}},
                    {V4L2_CID_ZOOM_ABSOLUTE, {"Zoom"}}};
    for (const uint32_t id : {V4L2_CID_BRIGHTNESS, V4L2_CID_HUE, V4L2_CID_FOCUS_ABSOLUTE})
      state.listed[id].query_error = EIO;
  });
  start("controls: {gain: 7, zoom: 9}");
  EXPECT_EQ(status_once_streaming().at("warnings"), Json::array());
  EXPECT_EQ(camera->state().controls.at(V4L2_CID_GAIN), 7);
  EXPECT_EQ(camera->state().controls.at(V4L2_CID_ZOOM_ABSOLUTE), 9);
}

// Nobody subscribes, so nothing but the daemon's own watch decodes these.
TEST_F(Quirks, JpegsThatCannotBeUsedTakeTheCameraOfflineAlsoAfterAGoodStart) {
  camera->change([](FakeState& state) { state.modes = {{V4L2_PIX_FMT_MJPEG, kJpegSize}}; });
  const auto pump = [&](const std::string& jpeg) {
    return std::make_unique<FramePump>(camera, Shot{0, 0, 1, {}, {}, V4L2_FIELD_NONE, jpeg});
  };
  const std::string good = encode_ramp(2, 1);
  start("picture_check: false");
  auto feeding = pump(encode_ramp(2, 1, false, {80, 50}));
  EXPECT_THAT(reason("offline", "bad_frames"), HasSubstr("they are 80x50, where 70x50 was announced"));
  EXPECT_EQ(rig->camera("cam").at("frames"), 0);
  feeding = pump(good);
  rig->wait_state("cam", "streaming");
  feeding = pump(good.substr(0, good.size() * 3 / 4) + "\xFF\xD9");
  EXPECT_THAT(reason("offline", "bad_frames"), HasSubstr("premature end of data segment"));
  EXPECT_EQ(camera->state().stream_ons, 1);
}

TEST_F(Quirks, AStreamOfShortFramesIsNoPauseHoweverLongOneMayBe) {
  video.patience_ns = 100 * kMillisecond;
  start("stall_timeout: never");
  status_once_streaming();
  const FramePump pump(camera, {235, 0, 0.5});
  EXPECT_THAT(reason("offline", "stalled"), HasSubstr("fewer bytes than its format needs"));
}

TEST_F(Quirks, AReceiverSaysThatItHasNoEdidAndKeepsAStatedOne) {
  const auto reload_driver = [](FakeState& state) {
    state.hdmi = {64, 48};
    state.edid = "";
    state.event_pending = true;
  };
  camera->change(reload_driver);
  start();
  EXPECT_THAT(reason("no_signal", "no_link"), HasSubstr("no EDID"));

  start("edid: 720p60");
  status_once_streaming();
  const std::vector<uint8_t> edid = config::builtin_edid("720p60");
  EXPECT_EQ(camera->state().edid, std::string(edid.begin(), edid.end()));

  // Each load makes the source drop its signal, so the search for one must not repeat it.
  camera->change([](FakeState& state) { state.hdmi_error = ENOLINK; });
  EXPECT_THAT(reason("no_signal", "no_link"), HasSubstr("check the cable"));
  const int opens = camera->state().opens;
  wait_for([&] { return camera->state().opens > opens + 1; }, "the camera to be opened again");
  EXPECT_EQ(camera->state().edid_loads, 1);
  camera->change(reload_driver);
  wait_for([&] { return camera->state().edid_loads == 2; }, "the EDID to be loaded again");
}

TEST_F(Quirks, ACameraThatTakesNoEdidSaysSo) {
  start("edid: 1080p60");
  EXPECT_THAT(reason("offline", "mode_unavailable"), HasSubstr("does not take this EDID"));
}

}  // namespace
}  // namespace fc::test
