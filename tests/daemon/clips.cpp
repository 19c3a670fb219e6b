#include "tests/daemon/clips.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "kernels/cpu/convert.hpp"
#include "tests/support/frame_checks.hpp"

namespace fc::test {

Clips::Clips(int cameras, Size size, int fps) : size_(size), fps_(fps) {
  const ImageLayout input = make_layout(PixelFormat::kUyvy, size);
  const ImageLayout output = make_layout(PixelFormat::kRgba, size);
  for (int camera = 0; camera < cameras; ++camera) {
    // Odd lengths, so that a stale slot of a private ring holds another picture.
    const size_t frames = camera % 2 == 0 ? kCaptureBuffers - 1 : kCaptureBuffers + 1;
    std::string& uyvy = uyvy_.emplace_back(frames * input.bytes, '\0');
    std::string& rgba = rgba_.emplace_back(frames * output.bytes, '\0');
    std::minstd_rand random(camera + 1);
    for (char& byte : uyvy) byte = static_cast<char>(random() >> 8);
    for (size_t i = 0; i < frames; ++i) {
      cpu::convert({const_view_of(input, reinterpret_cast<const uint8_t*>(&uyvy[i * input.bytes])),
                    {Matrix::kBt709, Range::kLimited},
                    view_of(output, reinterpret_cast<uint8_t*>(&rgba[i * output.bytes]))});
    }
    restore(camera);
  }
}

std::string Clips::yaml(const std::string& top_keys, const std::string& camera_keys) const {
  std::string text = top_keys + "cameras:\n";
  for (int camera = 0; camera < cameras(); ++camera) {
    text += "  " + name(camera) + ": {file: " + path(camera) +
            ", format: uyvy, matrix: bt709, size: " + to_string(size_) + ", fps: " + std::to_string(fps_) +
            ", " + camera_keys + "}\n";
  }
  return text;
}

void Clips::cut_short(int camera) const { std::filesystem::resize_file(path(camera), 0); }

// By a rename, or the camera could open a clip of another length.
void Clips::restore(int camera) const {
  std::ofstream(path(camera) + ".new", std::ios::binary) << uyvy_[camera];
  std::filesystem::rename(path(camera) + ".new", path(camera));
}

int Clips::wrong_frames(int camera, framecast::Subscriber& subscriber, int count) const {
  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += !matches(next_frame(subscriber), rgba_[camera]);
  return wrong;
}

int Clips::wrong_frames(const Rig& rig, int count) const {
  std::vector<framecast::Subscriber> subscribers;
  std::vector<std::future<int>> results;
  subscribers.reserve(cameras());
  results.reserve(cameras());
  for (int camera = 0; camera < cameras(); ++camera) subscribers.push_back(rig.subscribe(name(camera)));
  for (int camera = 0; camera < cameras(); ++camera) {
    results.push_back(std::async(std::launch::async,
                                 [&, camera] { return wrong_frames(camera, subscribers[camera], count); }));
  }
  int wrong = 0;
  for (auto& result : results) wrong += result.get();
  return wrong;
}

std::vector<MemoryPlan> managed_plans(const std::shared_ptr<Gpu>& gpu) {
  const MemoryPlan chosen = plan_for(gpu, MemoryChoice::kManaged);
  std::vector<MemoryPlan> plans;
  if (!chosen.private_output) plans.push_back(chosen);
  for (const MemoryKind input : {MemoryKind::kManaged, MemoryKind::kPinned})
    plans.push_back({{input, MemoryKind::kManaged}, gpu});
  return plans;
}

void expect_cpu_bytes(const MemoryPlan& plan, Size size, int frames, const std::string& io) {
  SCOPED_TRACE(plan.name() + " at " + to_string(size) + " on " + plan.gpu->info().name);
  const Clips clips(4, size, size == kSmall ? 500 : 60);
  const Rig rig(clips.yaml("", "io: " + io), plan);
  EXPECT_EQ(clips.wrong_frames(rig, frames), 0);
  EXPECT_EQ(rig.status().at("memory_plan"), plan.name());
}

std::shared_ptr<Gpu> real_gpu() {
  try {
    // Opened once: CUDA 10.2 may refuse to set the flags of a device that is in use.
    static const std::shared_ptr<Gpu> gpu = open_cuda_gpu(0);
    return gpu;
  } catch (const GpuError&) {
    return nullptr;
  }
}

}  // namespace fc::test
