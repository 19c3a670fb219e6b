// Fake cameras on the model of a board.
#pragma once

#include <gmock/gmock.h>

#include "tests/daemon/capture/pumped.hpp"
#include "tests/daemon/gpu/jetson_model.hpp"

namespace fc::test {

using Backing = JetsonModel::Backing;

// A board, and what its drivers do with each kind of memory.
class FakeBoard {
 public:
  explicit FakeBoard(Board board) : model(board) { video.patience_ns = 500 * kMillisecond; }

  // A CSI camera at /dev/videoN. Its driver's own buffers are uncached.
  std::shared_ptr<FakeCamera> plug_tegra(int number, FakeMode mode = {V4L2_PIX_FMT_UYVY, {128, 64}}) {
    std::shared_ptr<FakeCamera> camera = video.plug(number);
    camera->change([&](FakeState& state) {
      state.driver = "tegra-video";
      state.modes = {mode};
      state.uncached_reads = &driver_reads_;
      state.refusal = [this](unsigned long request, const uint8_t* buffer) {
        if (request == VIDIOC_QBUF) model.driver_uses(buffer);
        return refusal(request, model.backing_of(buffer));
      };
      state.fate = [this](const uint8_t* buffer) {
        model.driver_uses(buffer);
        return fate(model.backing_of(buffer));
      };
    });
    return camera;
  }

  // Pages, of pinned memory and of the drivers' own.
  size_t uncached_reads() const { return model.uncached_reads() + driver_reads_; }

  // To be set before a daemon starts.
  std::function<int(unsigned long request, Backing)> refusal = [](unsigned long, Backing) { return 0; };
  std::function<Fate(Backing)> fate = [](Backing) { return Fate::kArrives; };
  JetsonModel model;
  FakeVideo video;

 private:
  std::atomic<size_t> driver_reads_{0};
};

}  // namespace fc::test
