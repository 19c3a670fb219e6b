#include "daemon/doctor/measure.hpp"
#include "tests/daemon/doctor/helpers.hpp"

namespace fc::test {
namespace {

using namespace testing;
using DoctorReport = DoctorTest;

TEST_F(DoctorReport, NoGpuIsAProblemOnlyIfOneWasAskedFor) {
  EXPECT_THAT(examine().findings.problems, IsEmpty());
  options.config.gpu = 1;
  EXPECT_THAT(lines_of(examine().findings.problems), ElementsAre(StartsWith("gpu")));
  options.config = {BackendChoice::kCuda};
  const doctor::Report report = examine();
  EXPECT_FALSE(report.plan);
  EXPECT_THAT(lines_of(report.findings.problems), ElementsAre(HasSubstr("backend is set to cuda")));
  EXPECT_EQ(report.speeds.at(0).timings.at(0).error, "");
}

TEST_F(DoctorReport, OpensOnlyTheConfiguredGpu) {
  std::vector<int> opened;
  const GpuOpener opener = [&](int index) { return no_gpu(opened.emplace_back(index)); };
  options.config.gpu = 2;
  examine(opener);
  options.config.backend = BackendChoice::kCpu;
  EXPECT_THAT(examine(opener).findings.problems, IsEmpty());
  EXPECT_THAT(opened, ElementsAre(2));
}

TEST_F(DoctorReport, KeepsWithinTheMemoryLimit) {
  const size_t camera = 5 * round_up_to_page(128 * 32 * 4);
  options.config.memory_limit = 3 * camera - 1;
  options.loads.push_back({{1920, 1080}, 60});
  const doctor::Report report = examine();
  const doctor::Timing& small = report.speeds.at(0).timings.at(0);
  EXPECT_EQ(std::tie(small.camera_bytes, small.streams, small.cameras_by_memory),
            std::make_tuple(camera, 2, 2));
  EXPECT_THAT(report.speeds.at(1).timings.at(0).error, HasSubstr("raise memory_limit"));
  EXPECT_THAT(report.findings.problems, IsEmpty());
  const Json large = Json::parse(to_json(report)).at("measurements").at(1);
  EXPECT_EQ(large.at("fastest"), nullptr);
  EXPECT_EQ(large.at("plans").at(0).at("median_ms"), nullptr);
}

TEST_F(DoctorReport, TooLittleFreeMemoryIsAProblem) {
  write("proc/meminfo", "MemTotal: 4000000 kB\nMemAvailable: 16 kB\n");
  EXPECT_THAT(lines_of(examine().findings.problems), AllOf(SizeIs(2), Each(HasSubstr("only 16.0 KiB free"))));
}

TEST_F(DoctorReport, CamerasAreTheLeastOfSpeedMemoryAndTheStatedLimit) {
  const auto cameras = [](double median_ms, double frames_per_second, size_t limit) {
    doctor::Timing timing;
    timing.median_ms = median_ms;
    timing.frames_per_second = frames_per_second;
    timing.camera_bytes = 10;
    doctor::count_cameras(timing, 60, limit);
    return timing.cameras;
  };
  EXPECT_EQ(cameras(4, 299, 1000), 4);
  EXPECT_EQ(cameras(4, 299, 39), 3);
  EXPECT_EQ(cameras(17, 235, 1000), 0);
  EXPECT_EQ(cameras(0.1, 40000, SIZE_MAX), 128);
}

TEST_F(DoctorReport, FastestHasTheMostFramesOfThoseThatWorked) {
  doctor::Speeds speeds;
  for (const double rate : {100, 300, 200, 900}) speeds.timings.emplace_back().frames_per_second = rate;
  speeds.timings[3].error = "its pixels differ";
  EXPECT_EQ(speeds.fastest(), &speeds.timings[1]);
}

TEST_F(DoctorReport, OutsideTextStaysText) {
  video.entries["/dev/video0"].card = "\x1b[2J\nforged \"\xff";
  const doctor::Report report =
      examine([](int) -> std::unique_ptr<Gpu> { throw GpuError("\x1b[2J\nforged"); });
  EXPECT_THAT(to_text(report),
              AllOf(HasSubstr("\\x1b[2J\\x0aforged"), Not(HasSubstr("\x1b")), Not(HasSubstr("\nforged"))));
  EXPECT_EQ(Json::parse(to_json(report)).at("video_nodes").at(0).at("card"), "\x1b[2J\nforged \"\uFFFD");
}

}  // namespace
}  // namespace fc::test
