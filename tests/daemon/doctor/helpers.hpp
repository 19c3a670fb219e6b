// A machine of the test's own for doctor to examine.
#pragma once

#include <gmock/gmock.h>
#include <linux/videodev2.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "daemon/doctor/doctor.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {

// Nodes that answer VIDIOC_QUERYCAP, and fail the test on any call that could disturb a camera.
class QueryOnlyVideo final : public VideoSystem {
 public:
  struct Entry {
    int open_error = 0;
    uint32_t abilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
    std::string card = "camera";
  };
  std::map<std::string, Entry> entries;

  std::string resolve(const std::string& path) override { return path; }
  std::unique_ptr<VideoNode> open(const std::string& path) override {
    if (const int error = entries.at(path).open_error) throw_errno("open", error);
    return std::make_unique<Node>(entries.at(path));
  }
  std::vector<std::string> nodes() override {
    std::vector<std::string> paths;
    paths.reserve(entries.size());
    for (const auto& entry : entries) paths.push_back(entry.first);
    return paths;
  }

 private:
  struct Node final : VideoNode {
    explicit Node(Entry described) : entry(std::move(described)) {}
    int ioctl(unsigned long request, void* argument) override {
      EXPECT_EQ(request, VIDIOC_QUERYCAP);
      if (request != VIDIOC_QUERYCAP) return ENOTTY;
      auto& capability = *static_cast<v4l2_capability*>(argument);
      capability.capabilities = entry.abilities;
      entry.card.copy(reinterpret_cast<char*>(capability.card), sizeof capability.card);
      return 0;
    }
    std::shared_ptr<uint8_t> map(size_t /*bytes*/, int64_t /*offset*/) override {
      throw std::logic_error("mapped a buffer");
    }
    std::optional<int> index() const override { return 0; }
    std::optional<int> wait(const Event& /*stop*/, int64_t /*deadline_ns*/) override {
      throw std::logic_error("waited");
    }
    Entry entry;
  };
};

class DoctorTest : public testing::Test {
 protected:
  DoctorTest() {
    options.root = root.path();
    options.dir = root.path() + "/run";
    options.loads = {{{128, 32}, 60}};
    options.window_ns = 0;  // the fewest runs
  }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root.path() + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  doctor::Report examine(const GpuOpener& open_gpu = no_gpu) {
    return doctor::examine(options, open_gpu, video);
  }

  TempDir root;
  QueryOnlyVideo video;
  doctor::Options options;
};

// "code: text; remedy" for each.
inline std::vector<std::string> lines_of(const std::vector<doctor::Finding>& findings) {
  std::vector<std::string> lines;
  lines.reserve(findings.size());
  for (const auto& finding : findings)
    lines.push_back(finding.code + (": " + finding.text) + "; " + finding.remedy);
  return lines;
}

}  // namespace fc::test
