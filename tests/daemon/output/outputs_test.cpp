// Several outputs of one camera, on every board's rules.
#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <random>

#include "ipc/client/connection.hpp"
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

// Attaches as a CUDA subscriber would. The connection is the subscription.
std::pair<std::unique_ptr<Connection>, Json> attach_with_gpu(const Rig& rig, const std::string& stream,
                                                             const std::string& gpu) {
  auto connection = Connection::open({rig.dir()});
  connection->send({{"op", "attach"}, {"stream", stream}, {"gpu", gpu}});
  const Json reply = connection->await().body;
  return {std::move(connection), reply};
}

TEST(SlotsOnACard, GoOnlyToSubscribersOfThatCardAndAreBudgeted) {
  const TempDir dir;
  JetsonModel model(Board::kDiscrete);
  const Rig rig("backend: cuda\n" + several_outputs(dir, ""), opener_of(model));
  rig.wait_state("cam", "streaming");
  const GpuInfo& gpu = model.info();
  EXPECT_EQ(attach_with_gpu(rig, "cam", "another").second.at("device"), "cpu");
  EXPECT_EQ(attach_with_gpu(rig, "cam/raw", gpu.uuid).second.at("device"), "cpu");
  const auto units_used = [&] { return rig.status().at("memory").at("used").get<size_t>() / gpu.share_unit; };
  {
    const auto first = attach_with_gpu(rig, "cam", gpu.uuid),
               second = attach_with_gpu(rig, "cam/rgba", gpu.uuid);
    EXPECT_EQ(first.second.at("device"), "cuda");
    EXPECT_EQ(first.second.at("buffers").at(0).at("size"), gpu.share_unit);
    EXPECT_EQ(first.second.at("topic"), second.second.at("topic"));
    EXPECT_EQ(units_used(), 1U + 1 + 3 + 3);
  }
  wait_for([&] { return units_used() == 0; }, "the slots to be freed");
}

TEST(SlotsOnACard, AFullCardRefusesTheSubscriberAndNothingElse) {
  struct FullCard : ForwardingGpu {
    using ForwardingGpu::ForwardingGpu;
    std::optional<CudaDevice::Exported> share_on_card(size_t bytes) override {
      if (++calls > 2) return std::nullopt;
      return ForwardingGpu::share_on_card(bytes);
    }
    int calls = 0;
  };
  const TempDir dir;
  JetsonModel model(Board::kDiscrete);
  FullCard card(model);
  const Rig rig("backend: cuda\n" + several_outputs(dir, ""), opener_of(card));
  framecast::Subscriber host = rig.subscribe("cam");
  next_frame(host);
  const size_t handles = model.live_handles();
  try {
    attach_with_gpu(rig, "cam", model.info().uuid);
    ADD_FAILURE() << "it was not refused";
  } catch (const Refusal& refusal) {
    EXPECT_EQ(refusal.code(), FRAMECAST_ERROR_LIMIT);
    EXPECT_THAT(refusal.what(), testing::HasSubstr("on the GPU, which is full"));
  }
  wait_for([&] { return model.live_handles() == handles; }, "what was made for it to be freed");
  next_frame(host);
}

}  // namespace
}  // namespace fc::test
