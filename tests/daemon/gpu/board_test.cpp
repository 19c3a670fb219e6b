// For a real Jetson.
#include "tests/daemon/clips.hpp"
#include "tests/daemon/sensor_frames.hpp"
#include "tests/support/require.hpp"

namespace fc::test {
namespace {

constexpr Size k1080p{1920, 1080};

TEST(Jetson, EachManagedPlanGivesTheCpusBytesWithFourCameras) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu && gpu->info().integrated, "jetson");
  for (const MemoryPlan& plan : managed_plans(gpu)) {
    expect_cpu_bytes(plan, k1080p, 300);
    expect_cpu_bytes(plan, k1080p, 300, "userptr");
    expect_the_cpus_sensor_frames(plan);
  }
}

TEST(Jetson, ThePinnedPlanGivesTheCpusBytesWithFourCameras) {
  const std::shared_ptr<Gpu> gpu = real_gpu();
  FC_NEED(gpu && gpu->info().integrated, "jetson");
  expect_cpu_bytes(plan_for(gpu, MemoryChoice::kPinned), k1080p, 300);
}

}  // namespace
}  // namespace fc::test
