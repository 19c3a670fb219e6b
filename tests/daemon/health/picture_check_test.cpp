// Black and frozen pictures, on a clock of the test's own.
#include "daemon/health/picture_check.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <set>
#include <vector>

namespace fc::test {
namespace {

constexpr Size kSize{640, 360};

class Scene {
 public:
  Scene(PixelFormat format, uint8_t level) : layout_(make_layout(format, kSize)), bytes_(layout_.bytes, 128) {
    fill(0, 0, kSize, level);
  }

  void fill(int left, int top, Size size, uint8_t level) {
    const FormatInfo& format = info_of(layout_.format);
    for (int c = 0; c < (format.model == ColourModel::kRgb ? 3 : 1); ++c) {
      const Component& component = format.components[c];
      for (int y = top; y < top + size.height; ++y) {
        for (int x = left; x < left + size.width; ++x)
          bytes_[y * layout_.stride[0] + component.offset + x * component.step] = level;
      }
    }
  }

  // Every verdict from `from_s` on, as frames play for 20 s.
  std::set<PictureState> verdicts(Range range, int from_s, const std::function<void(int)>& animate = {},
                                  Rate rate = {60, 1}) {
    PictureCheck check;
    std::set<PictureState> seen;
    for (int frame = 0; rate.time_of(frame) < 20 * kSecond; ++frame) {
      const int64_t now = rate.time_of(frame);
      if (!check.due(now, false)) continue;
      if (animate) animate(frame);
      const PictureState state = check.look(const_view_of(layout_, bytes_.data()), range, now);
      if (now >= from_s * kSecond) seen.insert(state);
    }
    return seen;
  }

 private:
  ImageLayout layout_;
  std::vector<uint8_t> bytes_;
};

std::set<PictureState> only(PictureState state) { return {state}; }

TEST(PictureCheck, TellsBlackFromFrozenInEveryFormatOfBytes) {
  for (const FormatInfo& format : kFormats) {
    if (!format.input || !(format.sample == kUint8) || is_bayer(format.format)) continue;
    SCOPED_TRACE(format.name);
    EXPECT_EQ(Scene(format.format, 18).verdicts(Range::kLimited, 3), only(PictureState::kBlack));
    EXPECT_EQ(Scene(format.format, 0).verdicts(Range::kLimited, 3), only(PictureState::kBlack));
    EXPECT_EQ(Scene(format.format, 18).verdicts(Range::kFull, 6), only(PictureState::kFrozen));
  }
}

TEST(PictureCheck, BayerIsBlackAtItsBlackLevel) {
  const ImageLayout layout = make_layout(PixelFormat::kBayerRggb10, kSize);
  const auto verdict = [&](int sample) {
    const std::vector<uint16_t> words(layout.bytes / 2, sample << 4);
    const ConstImage picture = const_view_of(layout, reinterpret_cast<const uint8_t*>(words.data()));
    const Tuning tuning{4, {}, {64, 1023}};
    PictureCheck check;
    check.look(picture, Range::kFull, 0, tuning);
    return check.look(picture, Range::kFull, PictureCheck::kBlackAfter, tuning);
  };
  EXPECT_EQ(verdict(66), PictureState::kBlack);
  EXPECT_EQ(verdict(80), PictureState::kOk);
}

TEST(PictureCheck, ACoveredSensorIsBlackDespiteItsNoise) {
  Scene scene(PixelFormat::kUyvy, 16);
  std::mt19937 random(1);
  scene.fill(100, 100, {1, 1}, 255);
  const auto noise = [&](int) { scene.fill(0, 0, {kSize.width, 90}, 14 + random() % 10); };
  EXPECT_EQ(scene.verdicts(Range::kLimited, 3, noise), only(PictureState::kBlack));
}

TEST(PictureCheck, OneSmallChangingLightAnywhereIsAPicture) {
  for (int top = 0; top + 10 <= kSize.height; top += 7) {
    Scene scene(PixelFormat::kUyvy, 16);
    const auto flicker = [&](int frame) { scene.fill(top, top, {16, 10}, 60 + frame % 151); };
    EXPECT_EQ(scene.verdicts(Range::kLimited, 0, flicker), only(PictureState::kOk)) << "at row " << top;
  }
}

TEST(PictureCheck, NoShortLoopLooksFrozen) {
  for (int length = 2; length <= 30; ++length) {
    Scene scene(PixelFormat::kNv12, 100);
    const auto loop = [&](int frame) { scene.fill(0, 0, {1, kSize.height}, 100 + frame % length); };
    EXPECT_EQ(scene.verdicts(Range::kLimited, 0, loop), only(PictureState::kOk)) << length << " frames";
  }
}

TEST(PictureCheck, ABlinkOrAPauseIsNoFault) {
  Scene scene(PixelFormat::kUyvy, 100);
  const auto play = [&](int frame) {
    const bool blink = frame >= 60 && frame < 150, pause = frame >= 300 && frame < 540;
    scene.fill(0, 0, kSize, blink ? 16 : pause ? 50 : 60 + frame % 151);
  };
  EXPECT_EQ(scene.verdicts(Range::kLimited, 0, play), only(PictureState::kOk));
}

TEST(PictureCheck, ASlowCameraIsJudgedByMoreThanOneFrame) {
  Scene scene(PixelFormat::kUyvy, 100);
  const auto one_dark = [&](int frame) { scene.fill(0, 0, kSize, frame == 1 ? 16 : 100); };
  EXPECT_EQ(scene.verdicts(Range::kLimited, 0, one_dark, {1, 6}), only(PictureState::kOk));
}

}  // namespace
}  // namespace fc::test
