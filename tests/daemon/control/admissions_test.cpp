// No one waits for another subscriber's buffers, or for another camera's driver.
#include <gmock/gmock.h>

#include "ipc/client/connection.hpp"
#include "tests/daemon/gpu/jetson_model.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

constexpr const char* kWishThatWaits = "512x512";

// It never finishes a large buffer until it is opened.
struct GpuThatHoldsLargeBuffers : ForwardingGpu {
  using ForwardingGpu::ForwardingGpu;
  Memory register_host(uint8_t* host, size_t bytes) override {
    if (bytes == size_t{512} * 512 * 4) {
      ++large_buffers;
      open.wait_until(kNever);
    }
    return ForwardingGpu::register_host(host, bytes);
  }
  Event open;
  std::atomic<int> large_buffers{0};
};

class AnAttachThatNeverEnds : public testing::Test {
 protected:
  AnAttachThatNeverEnds() {
    rig.wait_state("cam", "streaming");
    unwatched_bytes = used_bytes();
    greedy = Connection::open({rig.dir()});
    greedy->send({{"op", "attach"}, {"stream", "cam"}, {"hold", 16}, {"output", {{"size", kWishThatWaits}}}});
    wait_for([&] { return gpu.large_buffers == 1; }, "the first large buffer");
  }
  ~AnAttachThatNeverEnds() override { gpu.open.set(); }

  size_t used_bytes() const { return rig.status().at("memory").at("used"); }

  JetsonModel model{Board::kDiscrete};
  GpuThatHoldsLargeBuffers gpu{model};
  const Rig rig{"backend: cuda\ncameras: {cam: {pattern: bars, size: 64x48, fps: 100}}", opener_of(gpu)};
  size_t unwatched_bytes = 0;
  std::unique_ptr<Connection> greedy;
};

TEST_F(AnAttachThatNeverEnds, HoldsUpNeitherOtherAttachesNorAReopening) {
  framecast::Subscriber plain = rig.subscribe("cam"), small = rig.subscribe("cam", {{"size", "8x8"}});
  next_frame(small);
  restart_and_wait(rig, "cam", plain);
  gpu.open.set();
  EXPECT_EQ(greedy->await(60).body.at("ok"), true);
}

TEST_F(AnAttachThatNeverEnds, IsDroppedOnceItsClientHasGone) {
  greedy.reset();
  rig.status();  // the hang-up comes before this request
  gpu.open.set();
  wait_for([&] { return used_bytes() == unwatched_bytes; }, "its memory to be given back");
  EXPECT_EQ(gpu.large_buffers, 1);
}

}  // namespace
}  // namespace fc::test
