// Controls on a webcam with the habits of uvcvideo, which vivid lacks.
#include <thread>

#include "core/text.hpp"
#include "daemon/capture/source_opener.hpp"
#include "daemon/capture/v4l2/tegra.hpp"
#include "tests/daemon/capture/fixture.hpp"

namespace fc::test {
namespace {

constexpr uint32_t kBrightness = V4L2_CID_BRIGHTNESS, kMode = V4L2_CID_EXPOSURE_AUTO,
                   kExposure = V4L2_CID_EXPOSURE_ABSOLUTE, kFlip = V4L2_CID_HFLIP,
                   kZoom = V4L2_CID_ZOOM_ABSOLUTE;

class Controls : public ::testing::Test {
 protected:
  Controls() {
    camera->change([](FakeState& state) {
      state.listed[kBrightness] = {"Brightness", V4L2_CTRL_TYPE_INTEGER, -64, 64};
      state.listed[kFlip] = {"Horizontal Flip", V4L2_CTRL_TYPE_BOOLEAN, 0, 1, 1, {}, 0, true};
      state.listed[kMode] = {
          "Auto Exposure", V4L2_CTRL_TYPE_MENU, 0, 3, 1, {{1, "Manual Mode"}, {3, "Aperture Priority Mode"}}};
      state.listed[kExposure] = {"Exposure Time, Absolute", V4L2_CTRL_TYPE_INTEGER, 3, 2047, 1, {}, kMode};
      state.listed[kZoom] = {"Zoom, Absolute", V4L2_CTRL_TYPE_INTEGER, 0, 500, 10};
      state.controls = {{kMode, 3}};
    });
  }

  void configure(const TextOptions& controls) {
    source.reset();
    config.name = "cam";
    config.location = "/dev/video0";
    config.stall_timeout_ns = kNever;
    config.controls = controls;
    opener.emplace(config, video, drops);
  }

  void stream() {
    source = opener->open();
    source->start({MemoryPlan(), CaptureWay::kOwn});
  }

  void replug() {
    source.reset();
    video.unplug(camera);
    camera->change([](FakeState& state) { state.controls = {{kMode, 3}}; });
    video.plug(0, camera);
    stream();
  }

  int32_t value(uint32_t id) const { return camera->state().controls[id]; }
  int32_t in_sensor(uint32_t id) const { return camera->state().sensor[id]; }
  std::string warnings() const { return join(opener->warnings(), "\n"); }

  std::string refusal(const TextOptions& options, framecast_result code = FRAMECAST_ERROR_INVALID) {
    try {
      return "accepted: " + opener->set_controls(options).dump();
    } catch (const Refusal& error) {
      EXPECT_EQ(error.code(), code) << error.what();
      return error.what();
    }
  }

  FakeVideo video;
  const std::shared_ptr<FakeCamera> camera = video.plug(0);
  CameraConfig config;
  DropCounts drops;
  std::optional<SourceOpener> opener;
  std::unique_ptr<Source> source;
};

TEST_F(Controls, AnExposureListedBeforeItsModeSticksThroughARestartAndAReplug) {
  configure({{"exposure_time_absolute", "150"}, {"auto_exposure", "manual"}, {"horizontal_flip", "on"}});
  stream();
  EXPECT_EQ(in_sensor(kExposure), 150);
  opener->set_controls({{"brightness", "-7"}});
  source->restart();
  EXPECT_EQ(in_sensor(kExposure), 150);
  replug();
  EXPECT_EQ(in_sensor(kExposure), 150);
  EXPECT_EQ(in_sensor(kBrightness), -7);
  EXPECT_EQ(value(kFlip), 1);
  EXPECT_EQ(warnings(), "");
}

TEST_F(Controls, ARelativeMoveHappensOnce) {
  camera->change([](FakeState& state) {
    state.listed[V4L2_CID_PAN_RELATIVE] = {"Pan, Relative"};
    state.listed[V4L2_CID_PAN_RELATIVE].write_only = true;
  });
  configure({});
  opener->set_controls({{"pan_relative", "100"}});
  EXPECT_EQ(value(V4L2_CID_PAN_RELATIVE), 100);
  replug();
  EXPECT_EQ(value(V4L2_CID_PAN_RELATIVE), 0);
}

TEST_F(Controls, EitherKernelsNamesWorkOnBoth) {
  configure({});
  opener->set_controls({{"exposure_absolute", "20"}, {"exposure_auto", "1"}});
  EXPECT_EQ(value(kExposure), 20);
  camera->change([](FakeState& state) {
    state.listed[kMode].name = "Exposure, Auto";
    state.listed[kExposure].name = "Exposure (Absolute)";
  });
  EXPECT_EQ(opener->set_controls({{"exposure_time_absolute", "30"}}).at(0).at("name"), "exposure_absolute");
  EXPECT_EQ(value(kExposure), 30);
  EXPECT_EQ(refusal({{"auto_exposure", "1"}, {"exposure_auto", "3"}}), "exposure_auto is given twice");
}

TEST_F(Controls, ValuesAreTakenAsPeopleTypeThem) {
  configure({});
  for (const char* manual : {"1", "Manual Mode", "manual_mode", "MANUAL-MODE", "manual"}) {
    opener->set_controls({{"auto_exposure", "aperture priority"}});
    EXPECT_EQ(value(kMode), 3);
    opener->set_controls({{"Auto Exposure", manual}});
    EXPECT_EQ(value(kMode), 1) << manual;
  }
  for (const char* ten : {"10", "+10", "010", "0xA"}) {
    EXPECT_EQ(opener->set_controls({{"brightness", ten}}).at(0).at("value"), 10) << ten;
  }
}

TEST_F(Controls, ABadSetChangesNothingAndSaysWhatWouldDo) {
  configure({});
  EXPECT_EQ(refusal({{"brightness", "5"}, {"brightnes", "5"}}),
            "cam has no control 'brightnes'; its controls are brightness, horizontal_flip, auto_exposure, "
            "exposure_time_absolute, zoom_absolute");
  EXPECT_THAT(refusal({{"brightness", "5"}, {"auto_exposure", "2"}}),
              HasSubstr("takes 1 (Manual Mode), 3 (Aperture Priority Mode)"));
  EXPECT_THAT(refusal({{"horizontal_flip", "2"}}), HasSubstr("takes true, false"));
  for (const char* bad :
       {"65", "-65", "", "1.5", "5x", "+-5", "0x-5", "4294967301", "99999999999999999999"}) {
    EXPECT_THAT(refusal({{"brightness", bad}}), HasSubstr("takes a whole number from -64 to 64"));
  }
  EXPECT_TRUE(camera->state().sensor.empty());
}

TEST_F(Controls, WhenTheDriverRefusesOneTheOthersArePutBack) {
  configure({});
  stream();
  camera->change([](FakeState& state) { state.listed[kZoom].error = EIO; });
  EXPECT_THAT(
      refusal({{"auto_exposure", "1"}, {"brightness", "5"}, {"zoom_absolute", "20"}}, FRAMECAST_ERROR_SYSTEM),
      HasSubstr("refuses '20' for zoom_absolute"));
  EXPECT_EQ(value(kMode), 3);
  EXPECT_EQ(value(kBrightness), 0);
  EXPECT_THAT(refusal({{"exposure_absolute", "9"}}, FRAMECAST_ERROR_SYSTEM), HasSubstr("automatic mode"));
  EXPECT_THAT(refusal({{"horizontal_flip", "1"}}, FRAMECAST_ERROR_SYSTEM), HasSubstr("locked while"));
  for (const Json& control : opener->list_controls()) EXPECT_EQ(control.at("kept"), false);
}

TEST_F(Controls, BadConfiguredOnesAreWarningsAndTheRestApply) {
  configure({{"sharp\nness", "1"},
             {"zoom_absolute", "104"},
             {"exposure_absolute", "9"},
             {"horizontal_flip", "maybe"},
             {"brightness", "3"},
             {"Brightness", "4"}});
  stream();
  camera->push();
  EXPECT_TRUE(source->next(Event()));
  EXPECT_EQ(in_sensor(kBrightness), 3);
  const std::vector<std::string> found = opener->warnings();
  ASSERT_EQ(found.size(), 5);
  EXPECT_THAT(found[0], HasSubstr("no control 'sharp\\x0aness'; its controls are brightness, "));
  EXPECT_EQ(found[1], "zoom_absolute was set to '104' but reads back as '100'");
  EXPECT_THAT(found[2], HasSubstr("exposure_time_absolute has no effect"));
  EXPECT_THAT(found[3], HasSubstr("cannot be 'maybe'"));
  EXPECT_THAT(found[4], HasSubstr("already given"));

  opener->set_controls({{"auto_exposure", "manual"}, {"zoom_absolute", "204"}});
  EXPECT_EQ(value(kExposure), 9);
  replug();
  EXPECT_EQ(in_sensor(kZoom), 200);
  EXPECT_EQ(opener->warnings().size(), 3) << warnings();
}

TEST_F(Controls, AValueRestsWhileItsModeIsAutomaticAndThenReturns) {
  configure({{"auto_exposure", "manual"}, {"exposure_absolute", "150"}});
  stream();
  opener->set_controls({{"auto_exposure", "3"}});
  replug();
  EXPECT_EQ(warnings(), "");
  opener->set_controls({{"auto_exposure", "manual"}});
  EXPECT_EQ(in_sensor(kExposure), 150);
}

TEST_F(Controls, AReloadAppliesAtOnceAndDropsWhatWasSetLive) {
  configure({{"sharpness", "1"}});
  stream();
  opener->set_controls({{"brightness", "5"}});
  opener->replace_controls({{"zoom_absolute", "50"}, {"horizontal_flip", "true"}});
  EXPECT_EQ(in_sensor(kZoom), 50);
  ASSERT_EQ(opener->warnings().size(), 1);
  EXPECT_THAT(warnings(), HasSubstr("horizontal_flip: it is locked while"));
  replug();
  EXPECT_EQ(value(kBrightness), 0);
  EXPECT_EQ(value(kFlip), 1);
  EXPECT_EQ(warnings(), "");
}

TEST_F(Controls, AnAbsentCameraRefusesASetButTakesAReload) {
  configure({});
  video.unplug(camera);
  EXPECT_THAT(refusal({{"brightness", "5"}}, FRAMECAST_ERROR_SYSTEM), HasSubstr("plug the camera in"));
  opener->replace_controls({{"brightness", "6"}});
  replug();
  EXPECT_EQ(value(kBrightness), 6);
  config.kind = SourceKind::kPattern;
  EXPECT_EQ(refusal({{"brightness", "5"}}), "cam is a pattern, which has no controls");
}

TEST_F(Controls, AWriteThatHangsHoldsUpNeitherFramesNorWarnings) {
  configure({{"sharpness", "1"}});
  stream();
  camera->change([](FakeState& state) { state.blocked = VIDIOC_S_EXT_CTRLS; });
  std::thread setter([&] { opener->set_controls({{"brightness", "5"}}); });
  wait_for([&] { return camera->state().waiting_in_call == 1; }, "the write to hang");
  camera->push();
  EXPECT_TRUE(source->next(Event()));
  EXPECT_EQ(opener->warnings().size(), 1);
  camera->change([](FakeState& state) { state.blocked = 0; });
  setter.join();
  EXPECT_EQ(value(kBrightness), 5);
  EXPECT_EQ(camera->state().open_now, 1);
}

TEST_F(Controls, ATegraSensorKeepsItsGainAndCannotBeBypassed) {
  camera->change([](FakeState& state) {
    state.driver = "tegra-video";
    state.listed[V4L2_CID_GAIN] = {"Gain"};
    state.listed[kTegraBypassMode] = {"Bypass Mode"};
    state.listed[kTegraPreferredStride] = {"Preferred Stride"};
    state.controls[kTegraOverrideEnable] = 0;
  });
  configure({{"gain", "40"}, {"bypass_mode", "0"}, {"preferred_stride", "200"}});
  stream();
  EXPECT_EQ(in_sensor(V4L2_CID_GAIN), 40);
  EXPECT_EQ(value(kTegraPreferredStride), 0);
  EXPECT_EQ(warnings(),
            "preferred_stride cannot be '200'; it takes only 0: use the camera's key stride instead");
  EXPECT_THAT(refusal({{"bypass_mode", "1"}}), HasSubstr("no frame comes"));
}

}  // namespace
}  // namespace fc::test
