// Which decoder gets the next JPEG. Nothing here reads a clock.
#pragma once

#include "daemon/frame/cost_history.hpp"

namespace fc {

// Each decoder takes a few of the first frames, and the quicker one takes the rest. The GPU's time changes
// with its load, so it is tried again now and then while it is behind.
class DecoderRace {
 public:
  static constexpr int kFramesBetweenRetries = 64;

  explicit DecoderRace(bool has_gpu) : has_gpu_(has_gpu) {}

  bool is_decided() const { return cpu_.full() && (!has_gpu_ || gpu_.full()); }
  bool gpu_leads() const { return has_gpu_ && is_decided() && gpu_.median_ns() < cpu_.median_ns(); }
  bool is_gpus_turn() const {
    return has_gpu_ && (!gpu_.full() || gpu_leads() || frames_on_cpu_ >= kFramesBetweenRetries);
  }
  int64_t cpu_ns() const { return cpu_.median_ns(); }

  // A sound frame that the GPU gave up counts as kNever.
  void add_gpu(int64_t took_ns) {
    gpu_.add(took_ns);
    frames_on_cpu_ = 0;
  }
  void add_cpu(int64_t took_ns) {
    cpu_.add(took_ns);
    if (frames_on_cpu_ < kFramesBetweenRetries) ++frames_on_cpu_;
  }

 private:
  const bool has_gpu_;
  CostHistory cpu_, gpu_;
  int frames_on_cpu_ = 0;
};

}  // namespace fc
