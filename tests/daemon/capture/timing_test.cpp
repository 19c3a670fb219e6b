// Stamps and sequences as drivers really give them.
#include <framecast/framecast.h>
#include <gtest/gtest.h>

#include "daemon/capture/frame_clock.hpp"
#include "daemon/capture/rate_meter.hpp"
#include "daemon/capture/v4l2/loss_counter.hpp"

namespace fc::test {
namespace {

constexpr Rate k50Fps{50, 1};
constexpr Clocks kNow{100 * kSecond, 99 * kSecond, 1700000000 * kSecond};
constexpr int64_t kAge = 8 * kMillisecond;

std::pair<int64_t, int> placed(int64_t stamp_ns, std::optional<int64_t> tegra = {}) {
  const FrameClock::Time time = FrameClock(k50Fps, tegra).place(stamp_ns, kNow);
  return {kNow.monotonic_ns - time.ns, time.source};
}

TEST(FrameClock, BelievesAStampOnlyNearThePresentOfSomeClock) {
  using Placed = std::pair<int64_t, int>;
  EXPECT_EQ(placed(kNow.monotonic_ns - kAge), Placed(kAge, FRAMECAST_TIMESTAMP_DRIVER));
  EXPECT_EQ(placed(kNow.realtime_ns - kAge), Placed(kAge, FRAMECAST_TIMESTAMP_DRIVER_OFFSET));
  EXPECT_EQ(placed(kNow.raw_ns + 20 * kSecond - kAge, 20 * kSecond),
            Placed(kAge, FRAMECAST_TIMESTAMP_DRIVER_OFFSET));
  EXPECT_EQ(placed(kNow.raw_ns - kAge, 20 * kSecond), Placed(kAge, FRAMECAST_TIMESTAMP_DRIVER_OFFSET));
  for (const int64_t wrong : {int64_t{0}, 80 * kSecond, 120 * kSecond, INT64_MIN, INT64_MAX}) {
    EXPECT_EQ(placed(wrong), Placed(0, FRAMECAST_TIMESTAMP_DEQUEUE)) << wrong;
  }
}

TEST(FrameClock, NeverRunsBackwardsThoughTheWallClockStepsAndAStampRepeats) {
  FrameClock clock(k50Fps, std::nullopt);
  Clocks now = kNow;
  int64_t last = 0, stamp = 0;
  for (int frame = 0; frame < 10; ++frame) {
    now.monotonic_ns += 20 * kMillisecond;
    now.realtime_ns += 20 * kMillisecond;
    if (frame != 7) stamp = now.realtime_ns - kAge;
    if (frame == 3) now.realtime_ns -= 3600 * kSecond;
    const int64_t ns = clock.place(stamp, now).ns;
    EXPECT_GT(ns, last) << frame;
    EXPECT_EQ(now.monotonic_ns - ns, frame == 3 || frame == 7 ? 0 : kAge) << frame;
    last = ns;
  }
}

uint64_t lost_in(const std::vector<uint32_t>& sequences) {
  LossCounter counter(LossCounter::Evidence::kSequence, k50Fps);
  uint64_t lost = 0;
  int64_t now = 0;
  for (const uint32_t sequence : sequences)
    lost += counter.lost_before(sequence, now, now + kAge), now += 20 * kMillisecond;
  return lost;
}

TEST(LossCounter, CountsGapsButNotWrapsRepeatsOrRestarts) {
  EXPECT_EQ(lost_in({5, 6, 9, 10}), 2);
  EXPECT_EQ(lost_in({UINT32_MAX - 1, UINT32_MAX, 0, 1}), 0);
  EXPECT_EQ(lost_in({UINT32_MAX - 1, 1}), 2);
  EXPECT_EQ(lost_in({7, 7, 7, 8}), 0);
  EXPECT_EQ(lost_in({5000, 0, 1, 3}), 1);
  EXPECT_EQ(lost_in({3000000000, 0, 1}), 0);
}

TEST(LossCounter, ByTimeLearnsThatASensorHasSlowedDown) {
  LossCounter counter(LossCounter::Evidence::kTime, k50Fps);
  int64_t stamp = kSecond;
  const auto after = [&](int64_t ms) { return counter.lost_before(0, stamp += ms * kMillisecond, 0); };
  for (int frame = 0; frame < 5; ++frame) after(40);
  EXPECT_EQ(after(41), 0);
  EXPECT_EQ(after(119), 2);
  EXPECT_EQ(after(40), 0);
}

// The rate after `count` frames, whose intervals go through `intervals_us` in a loop.
std::optional<Rate> rate_after(RateMeter& meter, const std::vector<int64_t>& intervals_us,
                               size_t count = 20) {
  int64_t stamp_ns = kSecond;
  meter.skip();
  for (size_t frame = 0; frame < count; ++frame)
    meter.add(stamp_ns += 1000 * intervals_us[frame % intervals_us.size()]);
  return meter.rate();
}

TEST(RateMeter, KeepsTheNominalRateThroughJitterAndPauses) {
  constexpr Rate kNtsc{30000, 1001};
  RateMeter meter(kNtsc);
  EXPECT_EQ(rate_after(meter, {33333}), kNtsc);
  EXPECT_EQ(rate_after(meter, {32000, 32000, 36000}), kNtsc);
  EXPECT_EQ(rate_after(meter, {33333, 33333, 33333, 33333, 33333, 900000}), kNtsc);
  EXPECT_EQ(rate_after(meter, {0}), kNtsc);
}

TEST(RateMeter, FollowsACameraAwayFromItsRateAndBack) {
  RateMeter meter(k50Fps);
  EXPECT_EQ(rate_after(meter, {66700}), (Rate{15, 1}));
  EXPECT_EQ(rate_after(meter, {65000, 68000}), (Rate{15, 1}));
  EXPECT_EQ(rate_after(meter, {133333}), (Rate{15, 2}));
  EXPECT_EQ(rate_after(meter, {20100}), k50Fps);
  RateMeter unknown(std::nullopt);
  EXPECT_EQ(rate_after(unknown, {40000}, 10), std::nullopt);
  EXPECT_EQ(rate_after(unknown, {40000}, 10), (Rate{25, 1}));
}

}  // namespace
}  // namespace fc::test
