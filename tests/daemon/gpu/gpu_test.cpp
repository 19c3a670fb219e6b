// For any real GPU. On a discrete one these allocate no managed memory.
#include <gmock/gmock.h>

#include "tests/daemon/gpu/clips.hpp"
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
