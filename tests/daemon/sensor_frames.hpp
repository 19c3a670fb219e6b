// Bayer and depth under a memory plan, against the CPU back end.
#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "tests/daemon/rig.hpp"

namespace fc::test {

// Some of the outputs are made together, and the largest is made on a lane.
inline void expect_the_cpus_sensor_frames(const MemoryPlan& plan) {
  const TempDir folder;
  std::mt19937 random(1);
  std::string noise(size_t{2} * 96 * 64, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  std::ofstream(folder.path() + "/clip") << noise;
  const auto pair_of = [&](const std::string& name, const std::string& keys) {
    const std::string camera = "file: " + folder.path() + "/clip, size: 96x64, fps: 100, " + keys + "}\n";
    return "  " + name + ": {" + camera + "  " + name + "-cpu: {backend: cpu, " + camera;
  };
  const Rig rig("cameras:\n" +
                    pair_of("fast", "format: bayer_grbg10, sample_shift: 4, isp: {black_level: 64}") +
                    pair_of("best", "format: bayer_bggr12, io: copy, isp: {demosaic: best}") +
                    pair_of("depth", "format: depth16"),
                plan);

  const auto expect_alike = [&](const std::string& camera, const std::vector<framecast::Options>& wishes) {
    std::vector<framecast::Subscriber> subscribers;
    for (const framecast::Options& options : wishes) {
      for (const std::string& name : {camera, camera + "-cpu"})
        subscribers.push_back(rig.subscribe(name, options));
    }
    for (size_t n = 0; n < 5 * subscribers.size(); n += 2) {
      const framecast::Frame got = next_frame(subscribers[n % subscribers.size()]);
      const framecast::Frame want = next_frame(subscribers[n % subscribers.size() + 1]);
      // A step in the development, and another in scaling.
      const auto is_near = [](int a, int b) { return std::abs(a - b) <= 2; };
      ASSERT_TRUE(
          std::equal(got.data(), got.data() + got.size(), want.data(), want.data() + want.size(), is_near))
          << camera << " as " << got.format() << " " << got.width();
    }
  };
  for (const char* camera : {"fast", "best"}) {
    expect_alike(camera, {{}});
    expect_alike(camera,
                 {{}, {{"format", "raw"}}, {{"format", "i420"}, {"size", "32x20"}}, {{"size", "200x130"}}});
  }
  expect_alike("depth",
               {{{"format", "gray16"}, {"size", "50x30"}}, {{"window", "auto"}, {"colormap", "turbo"}}});
}

}  // namespace fc::test
