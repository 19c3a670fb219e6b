// A GPU that makes its users wait, and one whose JPEG engine is of no use.
#include <gtest/gtest.h>

#include <fstream>

#include "tests/daemon/gpu/jetson_model.hpp"
#include "tests/daemon/prepare/ramp.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

TEST(SharedGpu, StatusTellsTheWaitFromTheWork) {
  JetsonModel model(Board::kDiscrete);
  const Rig rig(
      "backend: cuda\ncameras: {cam: {pattern: bars, size: 400x250, fps: 100}, "
      "calm: {pattern: bars, size: 64x48, backend: cpu}}",
      [&](int) { return std::make_unique<SharedGpu>(model); });
  EXPECT_EQ(rig.camera("cam").at("gpu_wait_us"), nullptr);
  for (const char* camera : {"cam", "calm"}) {
    framecast::Subscriber subscriber = rig.subscribe(camera);
    next_frame(subscriber);
    next_frame(subscriber);
  }
  const int work_us = 400 * 250 * kModelNsPerPixel / 1000;
  const Json status = rig.camera("cam");
  EXPECT_EQ(status.at("gpu_work_us").at("p50"), work_us);
  EXPECT_GE(status.at("gpu_wait_us").at("p50"), SharedGpu::kTurn.count() - work_us);
  EXPECT_EQ(rig.camera("calm").at("gpu_wait_us"), nullptr);
}

class GpuThatRefusesJpegs final : public ForwardingGpu {
 public:
  GpuThatRefusesJpegs(Gpu& inner, std::atomic<int>& refusals) : ForwardingGpu(inner), refusals_(refusals) {}
  std::unique_ptr<JpegEngine> open_jpeg_engine() override { return std::make_unique<Engine>(refusals_); }

 private:
  struct Engine final : JpegEngine {
    explicit Engine(std::atomic<int>& count) : refusals(count) {}
    bool queue(const Stream& /*stream*/, const uint8_t* /*jpeg*/, size_t /*length*/,
               const Image& /*to*/) override {
      ++refusals;
      return false;
    }
    std::atomic<int>& refusals;
  };

  std::atomic<int>& refusals_;
};

TEST(JpegEngine, WhatItRefusesGoesToLibjpeg) {
  const TempDir dir;
  std::ofstream(dir.path() + "/clip", std::ios::binary) << encode_ramp(2, 1);
  JetsonModel model(Board::kDiscrete);
  std::atomic<int> refusals{0};
  const Rig rig("backend: cuda\ncameras: {cam: {file: " + dir.path() + "/clip, format: mjpeg, fps: 200}}",
                [&](int) { return std::make_unique<GpuThatRefusesJpegs>(model, refusals); });
  framecast::Subscriber subscriber = rig.subscribe("cam", {{"format", "gray"}});
  for (int taken = 0; taken < 20; ++taken) {
    const framecast::Frame frame = next_frame(subscriber);
    EXPECT_NEAR(frame.data()[20 * frame.stride() + 30], 2 * 20 + 2 * 30, 2);
  }
  const Json status = rig.camera("cam");
  EXPECT_GE(refusals, 5);
  EXPECT_EQ(status.at("decoder"), "libjpeg");
  EXPECT_EQ(status.at("dropped").at("corrupt"), 0);
}

}  // namespace
}  // namespace fc::test
