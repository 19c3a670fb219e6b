// White balance, the window and the shift, as they follow a scene.
#include "daemon/tune/tuner.hpp"

#include <gtest/gtest.h>

#include "daemon/capture/v4l2/tegra.hpp"
#include "tests/daemon/tune/simulated_sensor.hpp"

namespace fc::test {
namespace {

class Tuned : public testing::Test {
 protected:
  void open(PixelFormat format, int shift = 0, std::optional<std::optional<int>> tegra_chip = std::nullopt) {
    SourceMode mode{{make_layout(format, SimulatedSensor::kSize)}};
    mode.sample_shift = shift;
    if (tegra_chip) guess_tegra_shift(*tegra_chip, mode);
    tuner.emplace(Feed({}, mode), isp, nullptr);
  }

  Tuning show(const std::string& frame, int times = 1) {
    for (int n = 0; n < times; ++n) tuner->look(SimulatedSensor::view(frame), std::nullopt);
    return tuner->tuning();
  }

  static std::string frame_of(const std::function<int(int)>& word_at) {
    std::string bytes;
    for (int n = 0; n < SimulatedSensor::kSize.width * SimulatedSensor::kSize.height; ++n) {
      const int word = word_at(n);
      bytes += {static_cast<char>(word), static_cast<char>(word >> 8)};
    }
    return bytes;
  }

  LiveIsp isp{IspConfig{SimulatedSensor::kBlack}};
  SimulatedSensor sensor;
  std::optional<Tuner> tuner;
};

TEST_F(Tuned, WhiteBalanceIsRightAtOnceAndFollowsAnotherLightWithin30Frames) {
  open(PixelFormat::kBayerRggb10);
  const Gains first = show(sensor.frame(0.2)).development.gains;
  EXPECT_NEAR(first.red * sensor.red, 1, 0.01);
  EXPECT_NEAR(first.blue * sensor.blue, 1, 0.01);
  sensor.red = 1.2;
  sensor.blue = 0.3;
  for (int frame = 1; frame <= 60; ++frame) {
    const Gains gains = show(sensor.frame(0.2)).development.gains;
    const double error =
        std::max(std::abs(gains.red * sensor.red - 1), std::abs(gains.blue * sensor.blue - 1));
    EXPECT_TRUE(frame > 1 || error > 0.5) << "it jumped";
    EXPECT_TRUE(frame < 30 || error < 0.01) << frame;
  }
}

TEST_F(Tuned, WhiteBalanceLeavesClippedCellsOutAndHoldsInTheDark) {
  open(PixelFormat::kBayerRggb10);
  const Gains gains = show(sensor.frame(1)).development.gains;
  EXPECT_NEAR(gains.red * sensor.red, 1, 0.01);
  EXPECT_EQ(show(sensor.frame(0), 10).development.gains, gains);
  EXPECT_EQ(show(sensor.frame(100), 10).development.gains, gains);
}

TEST_F(Tuned, TheWindowLeavesOutOutliersAndMissingDepthsAndMovesSmoothly) {
  const auto scene = [](int offset) {
    return frame_of([=](int n) { return n % 64 < 20 ? 0 : n % 401 == 0 ? 60000 : offset + n % 1000; });
  };
  open(PixelFormat::kDepth16);
  const Window window = show(scene(2000)).auto_window;
  EXPECT_NEAR(window.low, 2010, 20);
  EXPECT_NEAR(window.high, 2990, 20);
  EXPECT_EQ(show(frame_of([](int) { return 0; })).auto_window, window);
  EXPECT_NEAR(show(scene(7000)).auto_window.low, 3010, 20);
  EXPECT_NEAR(show(scene(7000), 29).auto_window.low, 7010, 30);

  open(PixelFormat::kGray16);
  EXPECT_EQ(show(scene(2000)).auto_window.low, 0);
  open(PixelFormat::kGray16);
  EXPECT_EQ(show(frame_of([](int) { return 500; })).auto_window, (Window{499.5F, 500.5F}));
}

TEST_F(Tuned, OnAJetsonTheShiftGoesByTheChipAndThenByTheBits) {
  struct Case {
    std::optional<int> chip;
    int at_first, truly;
  };
  for (const Case& c : {Case{210, 0, 0},
                        {186, 4, 4},
                        {194, 5, 5},
                        {194, 5, 6},
                        {234, 6, 6},
                        {{}, 0, 0},
                        {{}, 0, 4},
                        {{}, 0, 6}}) {
    for (const double exposure : {0.02, 0.5}) {
      SCOPED_TRACE(testing::Message()
                   << c.chip.value_or(0) << ", shift " << c.truly << ", exposure " << exposure);
      open(PixelFormat::kBayerRggb10, 0, c.chip);
      EXPECT_EQ(tuner->tuning().sample_shift, c.at_first);
      EXPECT_EQ(show(sensor.frame(exposure, c.truly), ShiftWatch::kAgreeingLooks).sample_shift, c.truly);
      EXPECT_EQ(tuner->report().better_shift, std::nullopt);
    }
  }
}

TEST_F(Tuned, NeitherADamagedFrameNorAFlatOneMovesTheShift) {
  open(PixelFormat::kBayerRggb10, 0, std::optional(194));
  show(frame_of([](int) { return 0xFFFF; }));
  EXPECT_EQ(show(frame_of([](int) { return 64 << 5; }), 10).sample_shift, 5);
}

TEST_F(Tuned, AWrongStatedShiftIsKeptAndABetterOneSuggested) {
  for (const int stated : {0, 4, 6}) {
    for (const int truly : {0, 4, 5, 6}) {
      open(PixelFormat::kBayerRggb10, stated);
      EXPECT_EQ(show(sensor.frame(0.3, truly), ShiftWatch::kAgreeingLooks).sample_shift, stated);
      EXPECT_EQ(tuner->report().better_shift, stated == truly ? std::nullopt : std::optional(truly))
          << stated;
    }
  }
}

TEST_F(Tuned, ASmallShiftIsSuggestedOnceTheSamplesOverflow) {
  for (const int truly : {1, 2, 3}) {
    open(PixelFormat::kBayerRggb10);
    show(sensor.frame(0.8, truly), ShiftWatch::kAgreeingLooks);
    EXPECT_EQ(tuner->report().better_shift, truly);
  }
}

TEST_F(Tuned, OtherBitsAroundARightlyShiftedSampleBringNoHint) {
  std::mt19937 random(1);
  for (const int shift : {0, 4}) {
    for (const bool is_constant : {false, true}) {
      open(PixelFormat::kGray10, shift);
      const int others = 0xFFFF & ~(1023 << shift);
      show(frame_of(
               [&](int n) { return (300 + n % 64) << shift | (is_constant ? others : random() & others); }),
           5);
      EXPECT_EQ(tuner->report().better_shift, std::nullopt) << shift << " " << is_constant;
    }
  }
}

}  // namespace
}  // namespace fc::test
