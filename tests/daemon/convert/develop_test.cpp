// When and where Bayer is developed.
#include "tests/daemon/gpu/jetson_model.hpp"
#include "tests/daemon/sensor_frames.hpp"

namespace fc::test {
namespace {

class CountingGpu final : public ForwardingGpu {
 public:
  using ForwardingGpu::ForwardingGpu;
  void develop(const Stream& stream, const DevelopJob& job) override {
    ++developments;
    ForwardingGpu::develop(stream, job);
  }
  void launch(const Stream& stream, const Job& job) override {
    ++launches;
    ForwardingGpu::launch(stream, job);
  }

  std::atomic<int> developments{0}, launches{0};
};

TEST(Developing, GivesTheCpusFramesUnderEveryPlan) {
  for (const Board board : {Board::kTx2, Board::kOrin, Board::kDiscrete}) {
    for (const MemoryChoice memory : {MemoryChoice::kPinned, MemoryChoice::kManaged}) {
      SCOPED_TRACE(name_of(board));
      JetsonModel model(board);
      expect_the_cpus_sensor_frames(plan_for(opener_of(model)(0), memory));
    }
  }
}

TEST(Developing, HappensOnceAFrameAndOnlyForThoseWhoNeedIt) {
  JetsonModel model(Board::kOrin);
  CountingGpu gpu(model);
  const Rig rig(
      "cameras: {cam: {pattern: bars, format: bayer_rggb10, size: 64x48, fps: 200, outputs: "
      "{raw: {format: raw}, rgba: {}, small: {size: 8x8}, gray: {format: gray}}}}",
      opener_of(gpu));
  gpu.launches = 0;
  std::vector<framecast::Subscriber> subscribers;
  const auto add = [&](const char* stream) {
    subscribers.push_back(rig.subscribe(stream));
    for (int frame = 0; frame < 20; ++frame) next_frame(subscribers.back());
  };
  add("cam/raw");
  EXPECT_EQ(gpu.developments, 0);
  add("cam/rgba");
  EXPECT_GE(gpu.developments, 20);
  EXPECT_EQ(gpu.launches, 0) << "a lone rgba is developed in place";
  add("cam/small");
  add("cam/gray");
  const int developments = gpu.developments;
  EXPECT_LE(developments, rig.camera("cam").at("outputs").at("rgba").at("frames").get<int>() + 1);
}

}  // namespace
}  // namespace fc::test
