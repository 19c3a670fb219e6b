#include "daemon/capture/way_chooser.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace fc::test {
namespace {

const std::vector<WayOption> kAllWays = {
    {CaptureWay::kManaged}, {CaptureWay::kPinned}, {CaptureWay::kRegistered}, {CaptureWay::kOwn}};

enum class Habit { kWorks, kRefuses, kIsSilent };

// One opening, as the camera's loop makes it. Returns whether the camera then streams.
bool open_once(WayChooser& chooser, const std::map<CaptureWay, Habit>& habits, bool has_signal) {
  chooser.begin("camera", kAllWays);
  while (habits.at(chooser.way()) == Habit::kRefuses) {
    if (!chooser.refused("refused", /*lasting=*/true)) return false;
  }
  chooser.started();
  if (!has_signal || habits.at(chooser.way()) == Habit::kIsSilent) {
    chooser.failed("silent");
    return false;
  }
  return chooser.delivered();
}

TEST(WayChooser, EndsInTheBestWayThatWorksWheneverTheSignalComes) {
  std::minstd_rand random(1);
  for (int round = 0; round < 2000; ++round) {
    std::map<CaptureWay, Habit> habits;
    for (const WayOption& option : kAllWays) habits[option.way] = static_cast<Habit>(random() % 3);
    habits[kAllWays[random() % kAllWays.size()].way] = Habit::kWorks;
    const auto works = [](const auto& entry) { return entry.second == Habit::kWorks; };
    const CaptureWay best = std::find_if(habits.begin(), habits.end(), works)->first;

    WayChooser chooser;
    for (auto dark = random() % 12; dark > 0; --dark) ASSERT_FALSE(open_once(chooser, habits, false));
    int openings = 1;
    while (!open_once(chooser, habits, true)) ASSERT_LE(++openings, 12) << round;
    ASSERT_EQ(chooser.way(), best) << round;
    EXPECT_EQ(chooser.reason().empty(), best == CaptureWay::kManaged) << round;
    ASSERT_TRUE(open_once(chooser, habits, true)) << "the outcome is kept, in round " << round;
  }
}

TEST(WayChooser, AProvenWayOutlastsALostSignalAndOneRefusal) {
  WayChooser chooser;
  chooser.begin("camera", kAllWays);
  chooser.started();
  for (int frame = 0; frame < 5; ++frame) chooser.delivered();
  EXPECT_FALSE(chooser.failed("silent"));
  chooser.begin("camera", kAllWays);
  EXPECT_TRUE(chooser.refused("busy", /*lasting=*/true));
  chooser.started();
  chooser.begin("camera", kAllWays);
  EXPECT_EQ(chooser.way(), CaptureWay::kManaged);
}

TEST(WayChooser, AnotherCameraStartsAfresh) {
  WayChooser chooser;
  chooser.begin("camera", kAllWays);
  chooser.reject_reads("stale");
  chooser.begin("camera", kAllWays);
  EXPECT_EQ(chooser.reason(), "managed: stale");
  chooser.begin("other", kAllWays);
  EXPECT_EQ(chooser.way(), CaptureWay::kManaged);
}

}  // namespace
}  // namespace fc::test
