// Formats, geometry and fields, on every back end.
#include <cmath>

#include "core/limits.hpp"
#include "tests/kernels/dice.hpp"

namespace fc::test {
namespace {

constexpr Colour kFullRange{Matrix::kBt709, Range::kFull};

void check_random_jobs(const BackEnd& back_end, unsigned seed, bool scaled) {
  Dice dice(seed);
  for (int round = 0; round < 800 && !testing::Test::HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const bool aligned = dice.coin();
    const Size size{aligned ? 16 * (1 + dice.below(8)) : 1 + dice.below(dice.coin() ? 5 : 100),
                    1 + dice.below(dice.coin() ? 6 : 40)};
    const Canvas input = dice.noise(dice.one_of(input_formats()), size, aligned);
    const Canvas previous = dice.disturbed(input, aligned, 13);
    Recipe recipe = dice.recipe();
    if (dice.coin()) recipe.deinterlace = static_cast<Deinterlace>(1 + dice.below(3));
    recipe.shown = dice.below(2);
    if (recipe.deinterlace == Deinterlace::kAdaptive && dice.below(8) != 0) recipe.previous = &previous;
    const OutputSpec spec = dice.spec(size, aligned, scaled);
    check_spec_on(back_end, input, recipe, spec,
                  dice.margins(spec.format.value_or(input.format()), aligned, 64));
  }
}

// Shading, hard edges, fine texture and a little noise, each component with its own.
Canvas scene(PixelFormat format, Size size, Dice& dice) {
  Canvas canvas(format, size);
  const int period = info_of(format).components[1].step;
  canvas.paint([&](int plane, int y, int i) {
    const int x = i / period;
    const int phase = plane + i % period;
    const double shading = 40 * std::sin(0.031 * x + phase) * std::cos(0.023 * y - phase);
    const double texture = 8 * std::sin(0.9 * x + 0.7 * y);
    return 110 + static_cast<int>(shading + texture) + (x / 23 + y / 17) % 2 * 30 + dice.below(5);
  });
  return canvas;
}

// Sets luma by `value(x, y)`, with no colour.
Canvas luma_picture(PixelFormat format, Size size, const std::function<int(int, int)>& value) {
  Canvas canvas(format, size, {}, 128);
  const Component luma = info_of(format).components[0];
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x)
      canvas.row(y)[luma.offset + x * luma.step] = static_cast<uint8_t>(value(x, y));
  }
  return canvas;
}

// Where the centre of the brightness of a gray output lies in the camera's picture.
std::array<double, 2> bright_spot(const Canvas& output, const std::array<double, 6>& map) {
  double total = 0, x_sum = 0, y_sum = 0;
  for (int y = 0; y < output.size().height; ++y) {
    for (int x = 0; x < output.size().width; ++x) {
      total += output.row(y)[x];
      x_sum += output.row(y)[x] * (x + 0.5);
      y_sum += output.row(y)[x] * (y + 0.5);
    }
  }
  const double x = x_sum / total;
  const double y = y_sum / total;
  return {map[0] * x + map[1] * y + map[2], map[3] * x + map[4] * y + map[5]};
}

}  // namespace

TEST_P(Conversion, EveryPairOfFormats) {
  Dice dice(5);
  for (const PixelFormat from : input_formats()) {
    for (const PixelFormat to : output_formats()) {
      // Whole vector blocks; blocks and a remainder; the smallest.
      for (const Size size :
           {Size{128, 4}, Size{70, 6}, info_of(to).chroma_shift_x != 0 ? Size{2, 2} : Size{1, 1}}) {
        const Canvas input = dice.noise(from, size);
        Recipe recipe = dice.recipe();
        for (const Range range : kRanges) {
          recipe.colour.range = range;
          check_conversion(GetParam(), input, recipe, to, size);
        }
      }
      if (HasFailure()) return;
    }
  }
}

TEST_P(Conversion, GeometryOfRandomUnscaledJobs) { check_random_jobs(GetParam(), 6, false); }

TEST_P(Conversion, GeometryOfRandomScaledJobs) { check_random_jobs(GetParam(), 7, true); }

TEST_P(Conversion, GeometryOfCropsThatStartInsideAPair) {
  Dice dice(8);
  for (const PixelFormat from : input_formats()) {
    const Canvas input = dice.noise(from, {67, 5});
    for (const Rect crop :
         {Rect{1, 0, 1, 1}, Rect{1, 1, 2, 2}, Rect{1, 1, 64, 4}, Rect{1, 0, 66, 5}, Rect{66, 4, 1, 1}}) {
      check_spec_on(GetParam(), input, dice.recipe(), {PixelFormat::kRgba, crop});
    }
  }
}

// Longer than the pieces that a back end works in, and the greatest ratios.
TEST_P(Conversion, GeometryOfLongRowsAndColumns) {
  Dice dice(9);
  for (const PixelFormat from : {PixelFormat::kUyvy, PixelFormat::kI420, PixelFormat::kBgrx}) {
    const Canvas wide = dice.noise(from, {2200, 4});
    for (int rotate = 0; rotate < 360; rotate += 90) {
      for (const PixelFormat to :
           {PixelFormat::kRgb, rotate < 180 ? PixelFormat::kNv12 : PixelFormat::kI420}) {
        OutputSpec spec{to, Rect{dice.below(2), 0, 2198, 4}, Flip::kNone, rotate};
        check_spec_on(GetParam(), wide, dice.recipe(), spec);
        spec.size = rotate % 180 == 0 ? Size{1300, 2} : Size{2, 2500};
        check_spec_on(GetParam(), wide, dice.recipe(), spec);
      }
    }
    const Size long_row{kMaxSide, 2};
    const Size long_column{2, kMaxSide};
    for (const auto& [size, scaled] : {std::pair{long_row, Size{1, 1}},
                                       {long_column, Size{1, 1}},
                                       {Size{3, 1}, long_row},
                                       {long_row, Size{kMaxSide - 1, 1}}}) {
      check_spec_on(GetParam(), dice.noise(from, size), {{}, {}, Deinterlace::kBob},
                    {PixelFormat::kBgra, {}, Flip::kNone, 0, scaled});
    }
    check_spec_on(GetParam(), dice.noise(from, {4, 4}), dice.recipe(),
                  {PixelFormat::kRgbPlanarF16, {}, Flip::kNone, 0, Size{2200, 4}, Fit::kLetterbox});
  }
}

// Rows of several warps, and each number of taps at which a GPU changes its kernel.
TEST_P(Conversion, GeometryOfEachClassOfRatio) {
  Dice dice(29);
  for (const PixelFormat from : {PixelFormat::kYvyu, PixelFormat::kNv21, PixelFormat::kYv12}) {
    const Canvas input = dice.noise(from, {780, 60});
    for (const Size target : {Size{1000, 70},
                              {520, 40},
                              {406, 32},
                              {260, 20},
                              {250, 18},
                              {130, 10},
                              {112, 8},
                              {78, 6},
                              {72, 60},
                              {66, 4},
                              {768, 6}}) {
      for (int turn = 0; turn < 3; ++turn) {
        Recipe recipe = dice.recipe();
        if (turn == 1) recipe.filter = Filter::kBilinear;
        const int left = turn * dice.below(4);
        recipe.geometry = {{left, 0, 780 - left, 60},
                           {dice.coin(), dice.coin(), false},
                           {2 * turn, 2 * turn, target.width, target.height}};
        const Size size{target.width + 4 * turn, target.height + 4 * turn};
        check_conversion(GetParam(), input, recipe, dice.one_of(output_formats()), size);
      }
    }
  }
}

TEST_P(Conversion, GeometryOfWideUnscaledJobsInEveryOutput) {
  Dice dice(31);
  for (const PixelFormat from : {PixelFormat::kVyuy, PixelFormat::kNv12, PixelFormat::kI422}) {
    const Canvas input = dice.noise(from, {300, 74});
    for (const PixelFormat to : output_formats()) {
      Recipe recipe = dice.recipe();
      check_conversion(GetParam(), input, recipe, to, input.size());
      recipe.geometry = {{3, 1, 290, 70}, {dice.coin(), dice.coin(), false}, {2, 2, 290, 70}};
      check_conversion(GetParam(), input, recipe, to, {296, 74});
      recipe.geometry = {{3, 1, 290, 70}, {dice.coin(), dice.coin(), true}, {2, 2, 70, 290}};
      check_conversion(GetParam(), input, recipe, to, {76, 294});
    }
  }
}

TEST_P(Conversion, ScalesASceneFaithfully) {
  Dice dice(10);
  double worst = 1000;
  for (const PixelFormat from : {PixelFormat::kUyvy, PixelFormat::kNv12, PixelFormat::kRgb}) {
    const Canvas input = scene(from, {384, 216}, dice);
    for (const Size size : {Size{192, 108}, Size{128, 128}, Size{50, 34}, Size{400, 240}}) {
      for (const PixelFormat to : {PixelFormat::kRgba, PixelFormat::kNv12}) {
        worst = std::min(worst, check_spec_on(GetParam(), input, {}, {to, {}, Flip::kNone, 0, size}));
      }
    }
    check_spec_on(GetParam(), input, dice.recipe(),
                  {PixelFormat::kRgbPlanarF16, {}, Flip::kNone, 0, Size{128, 128}, Fit::kLetterbox});
  }
  std::printf("least PSNR %.1f dB\n", worst);
  EXPECT_GE(worst, 45);
}

TEST_P(Conversion, WeaveShowsStripesAndBobShowsOneField) {
  const Size size{64, 12};
  const auto rows = [&](PixelFormat format, int top, int bottom) {
    return luma_picture(format, size, [&](int, int y) { return y % 2 == 0 ? top : bottom; });
  };
  for (const PixelFormat from : {PixelFormat::kUyvy, PixelFormat::kNv12, PixelFormat::kGray}) {
    const auto result = [&](Deinterlace mode, int shown) {
      return convert_to_spec(GetParam(), rows(from, 235, 16), {{}, {}, mode, shown}, {PixelFormat::kGray});
    };
    EXPECT_TRUE(result(Deinterlace::kWeave, 0).same_pixels_as(rows(PixelFormat::kGray, 255, 0)));
    EXPECT_TRUE(result(Deinterlace::kBob, 0).same_pixels_as(rows(PixelFormat::kGray, 255, 255)));
    EXPECT_TRUE(result(Deinterlace::kBob, 1).same_pixels_as(rows(PixelFormat::kGray, 0, 0)));
  }
}

TEST_P(Conversion, BobTakesNoColourFromTheOtherField) {
  Canvas input(PixelFormat::kNv12, {64, 10});
  input.paint([](int, int y, int) { return y % 2 == 0 ? 90 : 200; });
  for (const int shown : {0, 1}) {
    const Canvas flat(PixelFormat::kNv12, input.size(), {}, shown == 0 ? 90 : 200);
    EXPECT_TRUE(convert_to_spec(GetParam(), input, {{}, {}, Deinterlace::kBob, shown}, {PixelFormat::kNv12})
                    .same_pixels_as(flat));
  }
}

TEST_P(Conversion, WovenNv12KeepsEachFieldsColourToItself) {
  for (const PixelFormat from : {PixelFormat::kUyvy, PixelFormat::kNv12, PixelFormat::kI444}) {
    for (const int height : {4, 10, 1080}) {
      const auto stripes = [](int, int y, int) { return y % 2 == 0 ? 90 : 200; };
      Canvas input(from, {64, height}), expected(PixelFormat::kNv12, {64, height});
      input.paint(stripes);
      expected.paint(stripes);
      EXPECT_TRUE(convert_to_spec(GetParam(), input, {{}, {}, Deinterlace::kWeave}, {PixelFormat::kNv12})
                      .same_pixels_as(expected))
          << name_of(from) << ", " << height << " rows";
    }
  }
}

TEST_P(Conversion, WovenNv12MatchesTheReferenceWhereverPaddingPutsItsRows) {
  Dice dice(23);
  const Canvas input = dice.noise(PixelFormat::kUyvy, {40, 26});
  for (const int top : {0, 2, 4}) {
    for (const int rows : {2, 8, 22}) {
      const Geometry geometry{{0, 1, 40, rows}, {}, {2, top, 20, rows}};
      check_conversion(GetParam(), input, {{}, geometry, Deinterlace::kWeave}, PixelFormat::kNv12,
                       {24, top + rows + 2});
    }
  }
}

TEST_P(Conversion, AdaptiveEqualsWeaveOnAStillPicture) {
  Dice dice(11);
  for (const PixelFormat from : input_formats()) {
    const Canvas input = dice.noise(from, {64, 14});
    const Canvas woven = convert_to_spec(GetParam(), input, {{}, {}, Deinterlace::kWeave}, {});
    for (const int noise : {0, 10}) {
      const Canvas previous = dice.disturbed(input, true, noise);
      for (const int shown : {0, 1}) {
        EXPECT_TRUE(convert_to_spec(GetParam(), input, {{}, {}, Deinterlace::kAdaptive, shown, &previous}, {})
                        .same_pixels_as(woven))
            << name_of(from) << ", noise " << noise;
      }
    }
  }
}

// A bar moves in the upper half, and the lower half has still stripes that bob would lose.
TEST_P(Conversion, AdaptiveDoesNotCombWhatMoves) {
  const Size size{128, 24};
  for (const int speed : {1, 5, 25}) {
    const auto at_time = [&](int time, int x, int y) {
      if (y >= 12) return y % 2 == 0 ? 60 : 180;
      return x >= 4 + speed * time && x < 24 + speed * time ? 220 : 30;
    };
    const auto frame = [&](int time) {
      return luma_picture(PixelFormat::kUyvy, size,
                          [&](int x, int y) { return at_time(time + y % 2, x, y); });
    };
    const Canvas previous = frame(0);
    for (const int shown : {0, 1}) {
      const Canvas got =
          convert_to_spec(GetParam(), frame(2), {kFullRange, {}, Deinterlace::kAdaptive, shown, &previous},
                          {PixelFormat::kGray});
      for (int y = 0; y < size.height; ++y) {
        if (y == 11 || y == 12) continue;  // interpolated across the border
        for (int x = 0; x < size.width; ++x) {
          ASSERT_EQ(got.row(y)[x], at_time(2 + shown, x, y)) << x << ", " << y << " at speed " << speed;
        }
      }
    }
  }
}

TEST_P(Conversion, FlipsAndThenRotatesClockwise) {
  const Canvas input =
      luma_picture(PixelFormat::kGray, {3, 2}, [](int x, int y) { return "abcdef"[3 * y + x]; });
  const auto letters = [&](Flip flip, int rotate) {
    const Canvas output =
        convert_to_spec(GetParam(), input, {kFullRange}, {PixelFormat::kGray, {}, flip, rotate});
    return std::string(output.bytes().begin(), output.bytes().end());
  };
  const char* const expected[3][4] = {{"abcdef", "daebfc", "fedcba", "cfbead"},
                                      {"cbafed", "fcebda", "defabc", "adbecf"},
                                      {"defabc", "adbecf", "cbafed", "fcebda"}};
  for (int flip = 0; flip < 3; ++flip) {
    for (int turns = 0; turns < 4; ++turns)
      EXPECT_EQ(letters(static_cast<Flip>(flip), 90 * turns), expected[flip][turns]);
  }
}

TEST_P(Conversion, ToCameraFindsAMarkedPoint) {
  // Off centre on both axes, yet inside every crop and cover.
  const Canvas input = luma_picture(PixelFormat::kUyvy, {96, 64}, [](int x, int y) {
    return x >= 37 && x < 43 && y >= 24 && y < 30 ? 255 : 0;
  });
  const std::optional<Size> sizes[] = {{}, Size{40, 40}, Size{61, 27}, Size{100, 131}};
  for (const std::optional<Rect>& crop : {std::optional<Rect>(), std::optional(Rect{1, 3, 87, 58})}) {
    for (const std::optional<Size>& size : sizes) {
      for (int choice = 0; choice < (size ? 36 : 12); ++choice) {
        const OutputSpec spec{PixelFormat::kGray,  crop, static_cast<Flip>(choice % 3),
                              choice / 3 % 4 * 90, size, static_cast<Fit>(choice / 12)};
        const auto [x, y] = bright_spot(convert_to_spec(GetParam(), input, {kFullRange}, spec),
                                        shape_for(spec, input).to_camera);
        ASSERT_LT(std::hypot(x - 40, y - 27), 0.25)
            << "choice " << choice << ", size " << to_string(size.value_or(Size{})) << ", crop "
            << crop.has_value();
      }
    }
  }
}

}  // namespace fc::test
