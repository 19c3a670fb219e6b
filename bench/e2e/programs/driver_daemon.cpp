// The daemon over the tests' fake V4L2 driver. Unless `way` is pinned, that refuses the daemon's buffers.
#include <future>

#include "bench/e2e/programs/harness.hpp"
#include "daemon/service/service.hpp"
#include "tests/daemon/capture/fake_video.hpp"

namespace fc::e2e {
namespace {

// The copy into the driver's buffer stands for its DMA, and is over before the frame is dequeued.
void play(Camera& camera, test::FakeCamera& driver, size_t picture_bytes) {
  std::vector<test::Shot> shots(1);
  while (const std::optional<Stamp> stamp = camera.next()) {
    shots[0].sequence = stamp->sequence;
    shots[0].bytes.assign(reinterpret_cast<const char*>(camera.picture(*stamp)), picture_bytes);
    // Or each buffer would always get the same picture, and the daemon's trial would never end.
    shots[0].bytes[picture_bytes / 3] = static_cast<char>(stamp->sequence);
    driver.try_push(shots);
  }
}

void serve(const Arguments& arguments) {
  test::FakeVideo video;
  std::vector<std::shared_ptr<test::FakeCamera>> drivers;
  for (int index = 0; index < arguments.number("cameras"); ++index) {
    drivers.emplace_back(video.plug(index))->change([&](test::FakeState& state) {
      state.bus_info = "fake:" + std::to_string(index);
      state.has_userptr = arguments.text("way") == "pinned";
      state.modes = {{V4L2_PIX_FMT_UYVY, arguments.size(), {arguments.rate().frames}}};
    });
  }
  const Config config = load_config(arguments.text("config"));
  DirLock lock(arguments.text("dir"));
  Service service(config, lock, choose_plan(config, open_cuda_gpu), video);
  const Event stop;
  const auto cameras = std::async(std::launch::async, [&] {
    for_each_camera(arguments,
                    [&](Camera& camera) { play(camera, *drivers[camera.index()], arguments.input().bytes); });
    stop.set();
  });
  service.run(stop.fd());
}

}  // namespace
}  // namespace fc::e2e

int main(int argc, char** argv) { return fc::e2e::run_program(argc, argv, fc::e2e::serve); }
