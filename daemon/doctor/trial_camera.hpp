// A camera's buffers and its Converter, with no source and no subscribers.
#pragma once

#include <memory>
#include <vector>

#include "daemon/convert/converter.hpp"
#include "daemon/doctor/report.hpp"
#include "daemon/frame/cost_history.hpp"

namespace fc::doctor {

// A UYVY picture of noise, and the RGBA that the CPU's plain code makes of it.
struct Sample {
  explicit Sample(Size size);

  ImageLayout input_layout, output_layout;
  std::vector<uint8_t> input, output;
};

// What a camera with one default subscriber takes from the memory budget.
size_t camera_bytes(const Route& route, const Sample& sample);

class TrialCamera {
 public:
  // `sample` must outlive it.
  TrialCamera(const MemoryPlan& plan, bool direct, const Sample& sample);

  // Takes the next buffer of each ring, so that the caches help no more than they would a real camera.
  void convert();
  // Whether every frame in the ring that has been written is the sample's.
  bool correct() const;
  // The median of the last few waits for the GPU. 0 on the CPU.
  int64_t gpu_wait_ns() const { return gpu_waits_.median_ns(); }

 private:
  const Sample& sample_;
  std::vector<Frame> captures_;
  Destination destination_;
  FrameBuffers frames_;
  Batch batch_;
  size_t turn_ = 0;
  CostHistory gpu_waits_;
  const std::unique_ptr<Converter> converter_;  // last: its stream is drained before any buffer goes
};

}  // namespace fc::doctor
