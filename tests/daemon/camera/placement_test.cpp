#include "daemon/camera/placement.hpp"

#include <gtest/gtest.h>

#include <random>

namespace fc::test {
namespace {

constexpr int64_t kPeriod = 800;

Placement on_camera(int64_t cost) { return {Place::kCamera, cost, false}; }
Placement on_lane(int64_t cost, bool idle = true) { return {Place::kLane, cost, idle}; }

// One letter an output: c for the camera's thread, and l for a lane.
std::string places_after(std::vector<Placement> outputs) {
  place(outputs, kPeriod);
  std::string places;
  for (const Placement& output : outputs) places += output.place == Place::kCamera ? 'c' : 'l';
  return places;
}

TEST(Placement, OneLeavesIfItDoesNotFitInAQuarterOfThePeriodAfterItsElders) {
  EXPECT_EQ(places_after({on_camera(100), on_camera(100)}), "cc");
  EXPECT_EQ(places_after({on_camera(101), on_camera(100)}), "cl");
  EXPECT_EQ(places_after({on_camera(150), on_camera(60), on_camera(50)}), "clc");
  EXPECT_EQ(places_after({on_camera(201), on_camera(150)}), "lc");
}

TEST(Placement, OneReturnsAtATimeAndOnlyUnderAnEighth) {
  EXPECT_EQ(places_after({on_camera(50), on_lane(49)}), "cc");
  EXPECT_EQ(places_after({on_camera(50), on_lane(50)}), "cl");
  EXPECT_EQ(places_after({on_lane(20), on_lane(10)}), "lc");
  EXPECT_EQ(places_after({on_lane(10, /*idle=*/false)}), "l");
}

TEST(Placement, SteadyCostsComeToRestWithinTheLimit) {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<Placement> outputs(1 + random() % 8);
    for (Placement& output : outputs)
      output = {random() % 2 == 0 ? Place::kCamera : Place::kLane, static_cast<int64_t>(random() % 250),
                true};
    for (size_t frame = 0; frame <= outputs.size(); ++frame) place(outputs, kPeriod);
    const std::vector<Placement> settled = outputs;
    place(outputs, kPeriod);
    int64_t load = 0;
    for (size_t i = 0; i < outputs.size(); ++i) {
      ASSERT_EQ(outputs[i].place, settled[i].place) << "trial " << trial;
      if (outputs[i].place == Place::kCamera) load += outputs[i].cost_ns;
    }
    ASSERT_LE(load, kPeriod / 4) << "trial " << trial;
  }
}

TEST(CostHistory, AFewSlowFramesDoNotMoveTheMedianButAChangeDoes) {
  CostHistory costs;
  for (const int64_t took : {10, 9000, 12, 8000, 11}) costs.add(took);
  EXPECT_EQ(costs.median_ns(), 12);
  costs.add(7000);
  EXPECT_EQ(costs.median_ns(), 7000);
}

}  // namespace
}  // namespace fc::test
