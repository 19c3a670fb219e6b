// faulty_daemon DIR CAMERAS SEED FAULT_MS: the real service on fake HDMI cameras, cam0 and so on, that keep
// failing. The lines "storm" and "calm" on standard input start and stop the faults, and "heap" prints
// malloc's figures. Its end stops the daemon.
#include <malloc.h>
#include <spdlog/spdlog.h>

#include <iostream>
#include <random>

#include "daemon/service/service.hpp"
#include "tests/chaos/contract.hpp"
#include "tests/daemon/capture/fake_video.hpp"

namespace fc::test {
namespace {

constexpr Size kSizes[] = {{64, 48}, {96, 64}, {160, 120}};

class FaultyCamera {
 public:
  FaultyCamera(FakeVideo& video, int number) : video_(video), number_(number), camera_(video.plug(number)) {
    set_signal(kSizes[0], 0);
  }

  void tick() {
    if (broken_ticks_ > 0 && --broken_ticks_ == 0) mend(size_);
    ++sequence_;
    if (fault_ == kStall) return;
    Shot shot{chaos_luma(sequence_), 0, 1, sequence_};
    if (fault_ == kDamage || fault_ == kShort || fault_ == kNoSignal) shot.luma = chaos_luma(sequence_ + 7);
    if (fault_ == kDamage) shot.flags = V4L2_BUF_FLAG_ERROR;
    if (fault_ == kShort) shot.filled = 0.5;
    camera_->try_push({shot});
  }

  void break_at_random(std::mt19937& random) {
    mend(kSizes[random() % std::size(kSizes)]);
    fault_ = static_cast<Fault>(random() % kFaultCount);
    broken_ticks_ = 1 + static_cast<int>(random() % 60);
    if (fault_ == kUnplug) video_.unplug(camera_);
    if (fault_ == kNoSignal) set_signal(size_, ENOLINK);
    if (fault_ == kStreamError) camera_->change([](FakeState& state) { state.errors[VIDIOC_DQBUF] = EIO; });
  }

  void mend(Size size = kSizes[0]) {
    if (std::exchange(fault_, kNone) == kUnplug) video_.plug(number_, camera_);
    camera_->change([](FakeState& state) { state.errors.clear(); });
    set_signal(size, 0);
  }

 private:
  enum Fault { kNone, kUnplug, kNoSignal, kStall, kDamage, kShort, kStreamError, kFaultCount };

  void set_signal(Size size, int error) {
    size_ = size;
    camera_->change([&](FakeState& state) {
      // On a busy machine the daemon can sleep through a whole outage. Unlike a real one, it leaves a trace.
      if (error == 0 && state.hdmi_error != 0 && state.streaming) state.format.field = V4L2_FIELD_ANY;
      state.hdmi = size;
      state.hdmi_error = error;
      state.event_pending = true;
    });
  }

  FakeVideo& video_;
  const int number_;
  const std::shared_ptr<FakeCamera> camera_;
  Size size_;
  Fault fault_ = kNone;
  int broken_ticks_ = 0;
  uint32_t sequence_ = 0;
};

int serve(const std::string& dir, int camera_count, unsigned seed, int64_t fault_ns) {
  spdlog::set_level(spdlog::level::err);
  FakeVideo video;
  std::vector<FaultyCamera> cameras;
  std::string yaml = "cameras:\n";
  for (int n = 0; n < camera_count; ++n) {
    cameras.emplace_back(video, n);
    yaml += fmt::format("  cam{0}: {{device: /dev/video{0}, range: full, stall_timeout: 300 ms}}\n", n);
  }
  DirLock lock(dir);
  Service service(parse_config(yaml, "chaos.yaml"), lock, MemoryPlan(), video);

  const Event stop;
  std::atomic<bool> storm{false};
  std::thread orders([&] {
    for (std::string line; std::getline(std::cin, line);) {
      if (line == "heap") {
        ::malloc_stats();
      } else {
        storm = line == "storm";
      }
    }
    stop.set();
  });
  std::thread driver([&] {
    std::mt19937 random(seed);
    // Each wait starts afresh, so frames never come faster than the period.
    for (int64_t next_fault = 0; !stop.wait_until(now_ns() + kChaosPeriodNs);) {
      if (storm && now_ns() >= next_fault) {
        cameras[random() % cameras.size()].break_at_random(random);
        next_fault = now_ns() + fault_ns;
      } else if (!storm && std::exchange(next_fault, 0) != 0) {
        for (FaultyCamera& camera : cameras) camera.mend();
      }
      for (FaultyCamera& camera : cameras) camera.tick();
    }
  });
  const bool healthy = service.run(stop.fd());
  orders.join();
  driver.join();
  return healthy ? 0 : 1;
}

}  // namespace
}  // namespace fc::test

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  return fc::test::serve(argv[1], std::stoi(argv[2]), std::stoul(argv[3]),
                         std::stoi(argv[4]) * fc::kMillisecond);
}
