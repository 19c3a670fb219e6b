#include "ipc/client/spin_window.hpp"

#include <gtest/gtest.h>

namespace fc::test {
namespace {

TEST(Spinning, ASubscriberWatchesOnlyAroundTheNextFrame) {
  SpinWindow window;
  const auto see = [&](uint64_t epoch, uint64_t sequence, int64_t timestamp_ms) {
    framecast_frame_info frame{};
    frame.epoch = epoch;
    frame.sequence = sequence;
    frame.timestamp_ns = timestamp_ms * kMillisecond;
    frame.published_ns = frame.timestamp_ns + kMillisecond;
    window.saw(frame);
    return std::pair(window.from_ns() / 1000, window.until_ns() / 1000);
  };
  EXPECT_EQ(see(7, 1, 100), std::pair(0L, 0L));
  EXPECT_EQ(see(7, 2, 120), std::pair(140400L, 142500L));
  EXPECT_EQ(see(7, 5, 180), std::pair(200400L, 202500L)) << "after two skipped frames";
  EXPECT_EQ(see(7, 6, 182), std::pair(184500L, 185500L)) << "half the time at most";
  EXPECT_EQ(see(8, 9, 200), std::pair(0L, 0L)) << "in a new epoch";
}

}  // namespace
}  // namespace fc::test
