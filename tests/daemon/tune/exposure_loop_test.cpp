// Automatic exposure against simulated sensors, frame by frame.
#include "daemon/tune/exposure_loop.hpp"

#include <gtest/gtest.h>

#include <deque>

#include "tests/daemon/tune/simulated_sensor.hpp"

namespace fc::test {
namespace {

struct SensorKind {
  const char* name;
  Dials dials;
  double (*factor)(double gain);
  friend std::ostream& operator<<(std::ostream& out, const SensorKind& kind) { return out << kind.name; }
};

const SensorKind kSensorKinds[] = {
    {"microseconds_and_sixteenths",
     {Dial{13, 13, 31000}, Dial{16, 16, 512}},
     [](double gain) { return gain / 16; }},
    {"lines_and_decibels",
     {Dial{1, 1, 1123}, Dial{0, 0, 240, 1, false}},
     [](double gain) { return std::pow(10, 0.3 * gain / 20); }},
    {"microseconds_and_millidecibels",
     {Dial{13, 13, 31000}, Dial{1, 1, 48000, 1, false}},
     [](double gain) { return std::pow(10, gain / 20000); }},
    {"lines_and_codes",
     {Dial{4, 4, 1759}, Dial{0, 0, 248, 1, false}},
     [](double gain) { return 256 / (256 - gain); }},
    {"lines_and_an_offset",
     {Dial{4, 4, 1000, 4}, Dial{0, 0, 511, 1, false}},
     [](double gain) { return 1 + gain / 16; }},
    {"microseconds_and_a_wide_offset",
     {Dial{13, 13, 31000}, Dial{0, 0, 4095, 1, false}},
     [](double gain) { return 1 + gain / 16; }},
};

class ClosedLoop {
 public:
  ClosedLoop(const SensorKind& kind, size_t delay, int black_level = SimulatedSensor::kBlack)
      : kind_(kind), on_their_way_(delay + 1, kind.dials), black_level_(black_level) {}

  struct Outcome {
    int frames_to_settle = 0;  // after which every frame is within a quarter of a stop
    int last_change = 0;
  };

  // With a `light` of 1, the longest exposure and no gain give the right brightness.
  Outcome run(double light, int frames = 120) {
    Outcome outcome;
    for (int frame = 1; frame <= frames; ++frame) {
      const double brightness = shoot(light, on_their_way_.front());
      on_their_way_.pop_front();
      if (std::abs(std::log2(brightness / ExposureLoop::kTargetBrightness)) > 0.25)
        outcome.frames_to_settle = frame;
      const Dials before = on_their_way_.back();
      on_their_way_.push_back(loop_.wants_correction(brightness) ? loop_.correct(before) : before);
      if (exposure() != before.exposure->value || gain() != before.gain->value) outcome.last_change = frame;
    }
    return outcome;
  }

  int64_t exposure() const { return on_their_way_.back().exposure->value; }
  int64_t gain() const { return on_their_way_.back().gain->value; }

 private:
  double shoot(double light, const Dials& dials) {
    for (const Dial& dial : {*dials.exposure, *dials.gain})
      EXPECT_TRUE(dial.value >= dial.least && dial.value <= dial.most &&
                  (dial.value - dial.least) % dial.step == 0);
    const double share =
        static_cast<double>(dials.exposure->value) / static_cast<double>(dials.exposure->most);
    const std::string frame =
        sensor_.frame(0.194 * light * share * kind_.factor(static_cast<double>(dials.gain->value)));
    grid_.take(SimulatedSensor::view(frame));
    return measure_light(grid_, 0, {black_level_, SimulatedSensor::kWhite}).brightness;
  }

  const SensorKind& kind_;
  std::deque<Dials> on_their_way_;
  const int black_level_;
  SimulatedSensor sensor_;
  SampleGrid grid_{PixelFormat::kBayerRggb10};
  ExposureLoop loop_;
};

class Exposure : public testing::TestWithParam<SensorKind> {};

// The steps stay within exposure, cross from it to gain, and stay within gain.
TEST_P(Exposure, SettlesWithin30FramesOfASixteenFoldStepAndThenRests) {
  for (const int black_level : {SimulatedSensor::kBlack, 0}) {
    for (const double bright : {20.0, 13.0, 4.0, 1.0}) {
      ClosedLoop loop(GetParam(), 2, black_level);
      loop.run(bright, 60);
      for (const double light : {bright / 16, bright}) {
        const ClosedLoop::Outcome outcome = loop.run(light, 80);
        std::printf("black %d, light %g: settled after %d frames, at rest after %d\n", black_level, light,
                    outcome.frames_to_settle, outcome.last_change);
        EXPECT_LE(outcome.frames_to_settle, 30);
        EXPECT_LE(outcome.last_change, 40);
        EXPECT_TRUE(loop.gain() == GetParam().dials.gain->least ||
                    loop.exposure() == GetParam().dials.exposure->most);
      }
    }
  }
}

TEST_P(Exposure, ComesToRestWithALongerDelay) {
  ClosedLoop loop(GetParam(), 5);
  for (const double light : {4.0, 0.25, 4.0}) {
    const ClosedLoop::Outcome outcome = loop.run(light);
    EXPECT_LE(std::max(outcome.frames_to_settle, outcome.last_change), 80) << light;
  }
}

TEST_P(Exposure, RestsAtItsLimitsAndComesBack) {
  ClosedLoop loop(GetParam(), 2);
  EXPECT_LE(loop.run(0).last_change, 70);
  EXPECT_EQ(loop.gain(), GetParam().dials.gain->most);
  EXPECT_LE(loop.run(1e6).last_change, 70);
  EXPECT_EQ(loop.exposure(), GetParam().dials.exposure->least);
  EXPECT_LE(loop.run(2).frames_to_settle, 30);
}

// Here one step of the exposure is a large part of a stop.
TEST_P(Exposure, DoesNotHopBetweenCoarseValues) {
  const Dial& dial = *GetParam().dials.exposure;
  ClosedLoop loop(GetParam(), 2);
  const double between = std::sqrt(static_cast<double>(dial.least * (dial.least + dial.step)));
  EXPECT_LE(loop.run(static_cast<double>(dial.most) / between).last_change, 30);
}

INSTANTIATE_TEST_SUITE_P(Sensors, Exposure, testing::ValuesIn(kSensorKinds),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace fc::test
