// Several outputs of one camera, on every board's rules.
#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <random>

#include "tests/daemon/gpu/jetson_model.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

constexpr int kClipFrames = 3;
constexpr const char* kOutputNames[] = {"rgba", "net", "raw"};

std::string several_outputs(const TempDir& dir, const std::string& keys) {
  std::string clip(kClipFrames * 32 * 16 * 2, 0);
  std::generate(clip.begin(), clip.end(), std::minstd_rand());
  std::ofstream(dir.path() + "/clip", std::ios::binary) << clip;
  return "cameras: {cam: {file: " + dir.path() + "/clip, format: uyvy, size: 32x16, fps: 100, " + keys +
         "outputs: {rgba: {}, raw: {format: raw}, net: {format: rgb_planar_f16, size: 8x8, fit: "
         "letterbox}}}}";
}

// Each frame of the clip in each output. A frame counts only if the one before it was seen too, since
// adaptive deinterlacing looks back.
std::map<std::string, std::string> collect(const Rig& rig) {
  std::vector<framecast::Subscriber> subscribers;
  for (const char* name : kOutputNames)
    subscribers.push_back(rig.subscribe(std::string("cam/") + name, {{"mode", "ordered"}}));
  std::map<std::string, std::string> frames;
  for (size_t i = 0; i < subscribers.size(); ++i) {
    for (uint64_t last = UINT64_MAX - 1; frames.size() < (i + 1) * kClipFrames;) {
      const framecast::Frame frame = next_frame(subscribers[i]);
      if (std::exchange(last, frame.driver_sequence()) + 1 != frame.driver_sequence()) continue;
      frames[kOutputNames[i] + std::to_string(last % kClipFrames)].assign(frame.data(),
                                                                          frame.data() + frame.size());
    }
  }
  return frames;
}

class SeveralOutputs : public testing::TestWithParam<Board> {};

TEST_P(SeveralOutputs, GiveTheCpusBytes) {
  const TempDir dir;
  for (const char* keys : {"", "field: interlaced_tb, "}) {
    const std::string yaml = several_outputs(dir, keys);
    const auto expected = collect(Rig(yaml));
    for (const std::string memory : {"auto", "pinned"}) {
      JetsonModel model(GetParam());
      EXPECT_TRUE(collect(Rig("backend: cuda\nmemory: " + memory + "\n" + yaml, opener_of(model))) ==
                  expected)
          << memory << " " << keys;
      EXPECT_EQ(model.uncached_reads(), 0U);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Boards, SeveralOutputs, testing::Values(Board::kTx2, Board::kOrin, Board::kDiscrete),
                         [](const auto& entry) { return name_of(entry.param); });

TEST(SeveralOutputsOnACard, APictureCrossesTheBusOnce) {
  const TempDir dir;
  const std::string yaml = "backend: cuda\n" + several_outputs(dir, "");
  JetsonModel model(Board::kDiscrete);
  const Rig rig(yaml, opener_of(model));
  std::vector<framecast::Subscriber> subscribers;
  for (const char* name : kOutputNames) subscribers.push_back(rig.subscribe(std::string("cam/") + name));
  for (framecast::Subscriber& subscriber : subscribers) next_frame(subscriber);
  // The camera's count brackets the model's, so no timing can fail this.
  const uint64_t frames_before = rig.camera("cam").at("frames");
  const size_t before = model.pictures_read_from_host();
  for (int i = 0; i < 30; ++i) next_frame(subscribers[0]);
  const size_t crossings = model.pictures_read_from_host() - before;
  EXPECT_GE(crossings, 28U);
  EXPECT_LE(crossings, rig.camera("cam").at("frames").get<uint64_t>() - frames_before + 1);
}

}  // namespace
}  // namespace fc::test
