// What doctor finds out about cameras, and about the assumptions behind the ways to capture.
#include "daemon/capture/v4l2/tegra.hpp"
#include "daemon/doctor/assumptions.hpp"
#include "tests/daemon/camera/board_fixture.hpp"
#include "tests/daemon/doctor/helpers.hpp"

namespace fc::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class DoctorCameras : public DoctorTest {
 protected:
  doctor::Report examine_board(const std::string& device = "/dev/video0") {
    options.config =
        parse_config("cameras: {front: {device: " + device + "}, test: {pattern: bars}}", "a.yaml");
    const FramePump pump(camera);
    return doctor::examine(options, opener_of(board.model), board.video);
  }

  FakeBoard board{Board::kOrin};
  const std::shared_ptr<FakeCamera> camera = board.plug_tegra(0);
};

std::optional<bool> verdict_on(const std::vector<doctor::Assumption>& assumptions, const std::string& code) {
  for (const doctor::Assumption& assumption : assumptions) {
    if (assumption.code == code) return assumption.holds;
  }
  throw std::runtime_error("there is no assumption " + code);
}

TEST_F(DoctorCameras, EveryWayIsTriedAndTimedAndThosePassedOverSayWhy) {
  board.refusal = [](unsigned long, Backing backing) { return backing == Backing::kManaged ? EFAULT : 0; };
  board.model.keep_stale(Backing::kPinned);
  const doctor::Report report = examine_board();
  const Json cameras = Json::parse(to_json(report)).at("cameras");
  ASSERT_EQ(cameras.size(), 1U);
  EXPECT_EQ(cameras[0].at("chosen"), "registered");
  const Json& ways = cameras[0].at("ways");
  ASSERT_EQ(ways.size(), 5U);
  EXPECT_THAT(ways[0].at("error").dump(), HasSubstr("VIDIOC_QBUF"));
  EXPECT_THAT(ways[1].at("error").dump(), HasSubstr("other bytes"));
  for (size_t at = 2; at < ways.size(); ++at) {
    EXPECT_GT(ways[at].at("median_ms"), 0) << ways[at];
    EXPECT_EQ(ways[at].at("copies"), at == 2 ? 0 : 1);
  }
  EXPECT_THAT(to_text(report), testing::ContainsRegex("registered +0 .* chosen"));
  EXPECT_EQ(verdict_on(report.assumptions, "managed_capture"), false);
  EXPECT_EQ(verdict_on(report.assumptions, "pinned_capture"), false);
  EXPECT_EQ(verdict_on(report.assumptions, "registered_capture"), true);
  EXPECT_EQ(verdict_on(report.assumptions, "timestamps"), true);
  EXPECT_EQ(verdict_on(report.assumptions, "host_register"), true);
}

TEST_F(DoctorCameras, ABusyCameraIsLeftAsItIs) {
  camera->change([](FakeState& state) {
    state.errors[VIDIOC_REQBUFS] = EBUSY;
    state.controls[kTegraBypassMode] = 1;
  });
  EXPECT_THAT(examine_board().cameras.at(0).trouble, HasSubstr("another program"));
  EXPECT_EQ(camera->state().controls.at(kTegraBypassMode), 1);
}

TEST_F(DoctorCameras, TheReportNamesNoOwnerAndNoSerialNumber) {
  options.config_path = "/home/ann/framecast.yaml";
  const doctor::Report report = examine_board("/dev/v4l/by-id/usb-Acme_Cam_SN4711-video-index0");
  EXPECT_THAT(to_text(report), testing::AllOf(HasSubstr("/dev/v4l/by-id/..."), Not(HasSubstr("SN4711")),
                                              Not(HasSubstr("/ann"))));
  EXPECT_THAT(to_json(report), Not(HasSubstr("SN4711")));
}

TEST(Assumptions, FollowTheFigures) {
  doctor::Report report;
  report.gpu = attributes_of(Board::kTx2);
  report.jetson.emplace();
  report.speeds = {{{}, {{"ordinary", 3.5}, {"managed", 2.8}, {"pinned", 0.6}}}};
  report.open_drivers = {"17000000.gp10b", "/dev/nvmap", "nvhost-ctrl"};
  doctor::CameraResult& camera = report.cameras.emplace_back();
  camera.traits = {"tegra-video", "", /*own_buffers_uncached=*/true};
  camera.ways = {{CaptureWay::kManaged}, {CaptureWay::kOwn}};
  camera.ways[1].read_gigabytes_per_second = 0.6;
  camera.stated_fps = camera.measured_fps = 60;
  camera.age_ms = 17;
  const std::vector<std::string> codes = {
      "pinned_caching", "managed_caching", "driver_caching", "device_list",
      "rate",           "low_latency",     "gpu_sharing"};
  for (const std::string& code : codes) EXPECT_EQ(verdict_on(judge_assumptions(report), code), true) << code;
  EXPECT_EQ(verdict_on(judge_assumptions(report), "managed_capture"), std::nullopt);

  report.speeds = {{{}, {{"ordinary", 3.5}, {"managed", 0.6}, {"pinned", 3.3}}}};
  report.open_drivers.emplace_back("17000000.gz99b");
  report.gpu->share_failure = "not supported";
  camera.ways[1].read_gigabytes_per_second = 3;
  camera.stated_fps = 30;
  camera.age_ms = 34;
  for (const std::string& code : codes) EXPECT_EQ(verdict_on(judge_assumptions(report), code), false) << code;
}

}  // namespace
}  // namespace fc::test
