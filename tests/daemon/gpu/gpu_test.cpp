// For any real GPU. On a discrete one these allocate no managed memory.
#include <gmock/gmock.h>

#include "tests/daemon/capture/pumped.hpp"
#include "tests/daemon/clips.hpp"
#include "tests/daemon/sensor_frames.hpp"
#include "tests/support/require.hpp"

namespace fc::test {
namespace {

// Copy into a private input ring, convert into a private ring, copy once: a Nano's path, in pinned memory.
TEST(DaemonOnGpu, PrivateRingsGiveTheCpusBytes) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu, "gpu");
  const MemoryPlan plan{{MemoryKind::kPinned, MemoryKind::kPinned}, gpu};
  expect_cpu_bytes(plan, {1920, 1080}, 120, "mmap");
  expect_cpu_bytes(plan, kSmall, 500, "mmap");
}

TEST(DaemonOnGpu, StagedFramesGiveTheCpusBytes) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu, "gpu");
  const Traffic::Turn other_work(gpu->traffic());
  const MemoryPlan plan = plan_for(gpu, MemoryChoice::kPinned);
  expect_cpu_bytes(plan, {1920, 1080}, 120);
  expect_cpu_bytes(plan, kSmall, 500);
}

TEST(DaemonOnGpu, BayerAndDepthGiveTheCpusFrames) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu, "gpu");
  expect_the_cpus_sensor_frames(plan_for(gpu, MemoryChoice::kPinned));
  expect_the_cpus_sensor_frames({{MemoryKind::kPinned, MemoryKind::kPinned}, gpu});
  const Traffic::Turn other_work(gpu->traffic());
  expect_the_cpus_sensor_frames(plan_for(gpu, MemoryChoice::kPinned));
}

TEST(DaemonOnGpu, ALaneGivesTheCpusBytes) {
  FC_NEED(real_gpu(), "gpu");
  const auto first_picture = [](const std::string& backend) {
    const Clips clips(1, kSmall, 1000);
    const Rig rig(clips.yaml("backend: " + backend + "\nmemory: pinned\n"), open_cuda_gpu);
    framecast::Subscriber subscriber =
        rig.subscribe(Clips::name(0), {{"size", "2800x2640"}, {"rotate", "90"}});
    for (;;) {
      const framecast::Frame frame = next_frame(subscriber);
      if (frame.driver_sequence() % (kCaptureBuffers - 1) != 0) continue;
      EXPECT_EQ(rig.camera(Clips::name(0)).at("outputs").at("~1").at("own_thread"), true);
      return std::vector<uint8_t>(frame.data(), frame.data() + frame.size());
    }
  };
  const std::vector<uint8_t> by_gpu = first_picture("cuda"), by_cpu = first_picture("cpu");
  const auto close = [](int a, int b) { return std::abs(a - b) <= 1; };
  EXPECT_TRUE(std::equal(by_gpu.begin(), by_gpu.end(), by_cpu.begin(), by_cpu.end(), close));
}

TEST(DaemonOnGpu, EachWayWithoutManagedMemoryGivesADriversFrames) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu && gpu->info().host_register, "gpu");
  struct Case {
    const char *driver, *io, *way;
    bool has_userptr;
    int copies;
  };
  for (const Case& wanted : {Case{"fake", "auto", "pinned", true, 0},
                             {"fake", "auto", "registered", false, 0},
                             {"tegra-video", "copy", "ordinary", true, 1},
                             {"fake", "copy", "own", true, 1}}) {
    for (const Size size : {Size{1920, 1080}, kSmall}) {
      SCOPED_TRACE(wanted.way + (" at " + to_string(size)));
      FakeVideo video;
      const std::shared_ptr<FakeCamera> camera = video.plug(0);
      camera->change([&](FakeState& state) {
        state.driver = wanted.driver;
        state.has_userptr = wanted.has_userptr;
        state.modes = {{V4L2_PIX_FMT_UYVY, size}};
      });
      const FramePump pump(camera);
      const Rig rig(
          std::string("cameras: {cam: {device: /dev/video0, stall_timeout: never, io: ") + wanted.io + "}}",
          plan_for(gpu, MemoryChoice::kPinned), video);
      for (const framecast::Options& options :
           {framecast::Options(), {{"format", "raw"}}, {{"size", "2800x2640"}}}) {
        framecast::Subscriber subscriber = rig.subscribe("cam", options);
        expect_pumped_frames(subscriber, 20);
      }
      const Json status = rig.camera("cam");
      EXPECT_EQ(status.at("capture_way"), wanted.way) << status.at("capture_reason");
      EXPECT_EQ(status.at("capture_copies"), wanted.copies);
    }
  }
}

TEST(DaemonOnGpu, AnIndexThatDoesNotExistIsAClearError) {
  FC_NEED(real_gpu(), "gpu");
  try {
    const Rig rig("backend: cuda\nmemory: pinned\ngpu: 255\ncameras: {cam: {pattern: bars}}", open_cuda_gpu);
    ADD_FAILURE() << "the daemon started";
  } catch (const GpuError& error) {
    EXPECT_THAT(error.what(),
                testing::ContainsRegex("there is no GPU 255 among the [0-9]+ here; change gpu"));
  }
}

}  // namespace
}  // namespace fc::test
