#include <gtest/gtest.h>

#include <numeric>
#include <thread>
#include <vector>

#include "core/image.hpp"
#include "core/pulse.hpp"
#include "core/text.hpp"
#include "core/time.hpp"

namespace fc {
namespace {

TEST(FormatTable, IsInTheOrderOfItsEnum) {
  for (const FormatInfo& info : kFormats) EXPECT_EQ(&info_of(info.format), &info) << info.name;
}

TEST(FormatTable, SamplesAgreeWithTheRestOfTheirRow) {
  for (const FormatInfo& info : kFormats) {
    SCOPED_TRACE(info.name);
    EXPECT_EQ(info.sample == kNoSample, info.model == ColourModel::kCompressed);
    EXPECT_EQ(info.sample.type == SampleType::kFloat, info.model == ColourModel::kFloatRgb);
    EXPECT_LE(info.sample.bits, info.sample.storage_bits);
    for (const Component& component : info.components)
      EXPECT_LE(info.sample.storage_bits, 8 * component.step);
  }
}

TEST(Pulse, CountsOnlyTheTimeInWhichTheProcessRan) {
  Pulse pulse;
  std::thread([&] {
    pulse.adopt_this_thread();
    Pulse::beat(100 * kSecond);
  }).join();
  const auto first_stuck_second = [&](int64_t second) {
    while (!pulse.stuck(second * kSecond)) ++second;
    return second;
  };
  EXPECT_EQ(first_stuck_second(95), 111);
  EXPECT_EQ(first_stuck_second(500), 511) << "after a stop of the whole process";
}

TEST(Layout, RoundsChromaUpAndKeepsPadding) {
  EXPECT_EQ(make_layout(PixelFormat::kUyvy, {3, 2}).bytes, 16U);
  EXPECT_EQ(make_layout(PixelFormat::kUyvy, {720, 576}, 1472).bytes, 1472U * 576);
  EXPECT_EQ(make_layout(PixelFormat::kRgba, {3, 1}).stride[0], 12U);
  EXPECT_EQ(make_layout(PixelFormat::kRgba, {16384, 16384}).bytes, size_t{1} << 30);
}

TEST(CopyImage, DropsPadding) {
  std::vector<uint8_t> from(12);
  std::iota(from.begin(), from.end(), 0);
  std::vector<uint8_t> to(8);
  copy_image(const_view_of(make_layout(PixelFormat::kUyvy, {2, 2}, 6), from.data()),
             view_of(make_layout(PixelFormat::kUyvy, {2, 2}), to.data()));
  EXPECT_EQ(to, (std::vector<uint8_t>{0, 1, 2, 3, 6, 7, 8, 9}));
}

TEST(Rate, GridHoldsAfterYearsOfUptime) {
  const Rate ntsc{30000, 1001};
  const int64_t tick = int64_t{30000} * 400000;  // 12 years
  EXPECT_EQ(ntsc.time_of(tick), int64_t{400000} * 1001 * kSecond);
  EXPECT_EQ(ntsc.tick_at(ntsc.time_of(tick + 1)), tick + 1);
  EXPECT_EQ(ntsc.tick_at(ntsc.time_of(tick + 1) - 1), tick);
}

TEST(Text, OutsideTextStaysText) {
  EXPECT_EQ(quote("a\nb\x1b[2J"), "'a\\x0ab\\x1b[2J'");
  EXPECT_EQ(quote(std::string(300, 'x')).size(), 205U);
}

TEST(Text, Figures) {
  EXPECT_EQ(format_bytes(12), "12 bytes");
  EXPECT_EQ(format_bytes(8294400), "7.9 MiB");
  EXPECT_EQ(format_number(30000.0 / 1001), "29.97");
}

}  // namespace
}  // namespace fc
