// File cameras of random pictures, and checks of their frames against the CPU's bytes. Tests on the model, on
// a desktop GPU and on a real board all use these.
#pragma once

#include "tests/daemon/rig.hpp"

namespace fc::test {

constexpr Size kSmall{70, 22};  // two pages of RGBA, and ragged for any SIMD width

// Cameras cam0, cam1 and so on. Even ones are short enough to be captured straight into lent buffers.
class Clips {
 public:
  Clips(int cameras, Size size, int fps);

  int cameras() const { return static_cast<int>(uyvy_.size()); }
  static std::string name(int camera) { return "cam" + std::to_string(camera); }
  // A configuration: `top_keys`, which are whole lines, and the cameras, each with `camera_keys`.
  std::string yaml(const std::string& top_keys = {}, const std::string& camera_keys = {}) const;

  // Takes the camera offline, and lets it come back.
  void cut_short(int camera) const;
  void restore(int camera) const;

  // Takes `count` frames, and returns how many differ from the CPU's bytes.
  int wrong_frames(int camera, framecast::Subscriber& subscriber, int count) const;
  // The same for `count` frames of each camera, while all of them convert.
  int wrong_frames(const Rig& rig, int count) const;

 private:
  std::string path(int camera) const { return dir_.path() + "/" + name(camera); }

  const TempDir dir_;
  const Size size_;
  const int fps_;
  std::vector<std::string> uyvy_, rgba_;
};

// Every plan with managed memory that `gpu` can run. Choosing them allocates none.
std::vector<MemoryPlan> managed_plans(const std::shared_ptr<Gpu>& gpu);

// Runs four cameras at once under `plan`. Fails the test unless `frames` of each equal the CPU's.
void expect_cpu_bytes(const MemoryPlan& plan, Size size, int frames, const std::string& io = "auto");

// GPU 0, or null.
std::shared_ptr<Gpu> real_gpu();

}  // namespace fc::test
