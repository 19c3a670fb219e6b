// Filters, interpolated chroma, swapped colours, deep gray and depth, on every back end.
#include "core/limits.hpp"
#include "kernels/colormaps.hpp"
#include "tests/kernels/dice.hpp"

namespace fc::test {
namespace {

Tone any_tone(PixelFormat format, Dice& dice) {
  const int largest = (1 << depth_of(format)) - 1, low = dice.below(largest / 2);
  const int high = low + largest / 8 + dice.below(largest / 4);
  return {dice.below(spare_bits(format) + 1), {static_cast<float>(low), static_cast<float>(high)}};
}

// Any geometry, filter and fields. `adjust` adds what a test is about.
void check_random_renderings(const BackEnd& back_end, Dice dice, const std::vector<PixelFormat>& inputs,
                             const std::vector<PixelFormat>& outputs,
                             const std::function<void(PixelFormat, Recipe&, Dice&)>& adjust) {
  for (int round = 0; round < 500 && !testing::Test::HasFailure(); ++round) {
    SCOPED_TRACE(round);
    const bool aligned = dice.coin();
    const Size size{aligned ? 16 * (1 + dice.below(8)) : 1 + dice.below(dice.coin() ? 5 : 100),
                    1 + dice.below(30)};
    const Canvas input = dice.noise(dice.one_of(inputs), size, aligned);
    const Canvas previous = dice.disturbed(input, aligned, dice.coin() ? 1 : 13);
    Recipe recipe = dice.recipe();
    recipe.filter = static_cast<Filter>(dice.below(3));
    if (dice.below(3) == 0 && size.height > 1)
      recipe.deinterlace = static_cast<Deinterlace>(1 + dice.below(3));
    recipe.shown = dice.below(2);
    if (recipe.deinterlace == Deinterlace::kAdaptive) recipe.previous = &previous;
    adjust(input.format(), recipe, dice);
    const OutputSpec spec = dice.spec(size, aligned, dice.below(3) != 0, outputs);
    if (spec.format == PixelFormat::kGray16) recipe.pad = {};
    check_spec_on(back_end, input, recipe, spec, dice.margins(spec.format.value(), aligned, 64));
  }
}

Canvas depth_ramp() {
  Canvas ramp(PixelFormat::kDepth16, {1100, 2});
  ramp.paint([](int, int, int byte) { return byte % 2 == 0 ? byte / 2 % 256 : byte / 2 / 256; });
  return ramp;
}

}  // namespace

TEST_P(Conversion, GeometryOfEachFilterWithSwappedColours) {
  std::vector<PixelFormat> inputs = input_formats();
  inputs.insert(inputs.end(), 3, PixelFormat::kRgb565);
  check_random_renderings(
      GetParam(), Dice(41), inputs, output_formats(),
      [](PixelFormat, Recipe& recipe, Dice& dice) { recipe.swaps_red_blue = dice.coin(); });
}

TEST_P(Conversion, GeometryOfInterpolatedChroma) {
  check_random_renderings(GetParam(), Dice(42), input_formats(), output_formats(),
                          [](PixelFormat, Recipe& recipe, Dice& dice) {
                            recipe.chroma = dice.coin() ? ChromaSiting::kLeft : ChromaSiting::kCentre;
                          });
}

TEST_P(Conversion, GeometryOfDeepGrayAndDepth) {
  std::vector<PixelFormat> outputs = output_formats();
  outputs.insert(outputs.end(), 4, PixelFormat::kGray16);
  check_random_renderings(
      GetParam(), Dice(43), formats_where(is_deep), outputs,
      [](PixelFormat format, Recipe& recipe, Dice& dice) { recipe.tone = any_tone(format, dice); });
}

TEST_P(Conversion, RealSamplesInRowsOfSeveralStrips) {
  Dice dice(44);
  for (const PixelFormat from :
       {PixelFormat::kGray10p, PixelFormat::kGray12p, PixelFormat::kGray16, PixelFormat::kNv12}) {
    const Canvas input = dice.noise(from, {kMaxSide, 4});
    Recipe recipe = dice.recipe();
    recipe.chroma = ChromaSiting::kCentre;
    if (is_deep(from)) recipe.tone = any_tone(from, dice);
    for (const Size size : {Size{kMaxSide - 3, 4}, Size{2300, 3}, Size{1, 1}}) {
      const OutputSpec spec{PixelFormat::kRgb, Rect{3, 0, kMaxSide - 3, 4}, static_cast<Flip>(dice.below(2)),
                            0, size};
      check_spec_on(GetParam(), input, recipe, spec);
    }
  }
}

// At these ratios many centres lie exactly between two pixels.
TEST_P(Conversion, NearestSettlesTiesAsRoundingDoes) {
  Dice dice(45);
  Recipe recipe;
  recipe.filter = Filter::kNearest;
  for (const auto& [from, to] :
       {std::pair{1920, 1440}, {1920, 224}, {1080, 900}, {640, 3360}, {16380, 12285}}) {
    const Canvas input = dice.noise(PixelFormat::kGray, {from, 1});
    check_spec_on(GetParam(), input, recipe, {PixelFormat::kGray, {}, Flip::kHorizontal, 0, Size{to, 1}});
  }
}

TEST_P(Conversion, AColormapColoursTheLevelsOfGrayAndLeavesNoDepthBlack) {
  const Canvas input = depth_ramp();
  Recipe recipe;
  recipe.tone.window = {20, 1041};
  const Canvas levels = convert_to_spec(GetParam(), input, recipe, {PixelFormat::kGray});
  for (const auto& [colormap, palette] :
       {std::pair{Colormap::kTurbo, kTurboPalette}, {Colormap::kInferno, kInfernoPalette}}) {
    recipe.tone.colormap = colormap;
    const Canvas colours = convert_to_spec(GetParam(), input, recipe, {PixelFormat::kBgra});
    for (int x = 0; x < input.size().width; ++x) {
      uint32_t colour = 0;
      std::memcpy(&colour, colours.row(1) + 4 * x, 3);
      ASSERT_EQ(colour, x == 0 ? 0 : palette.colours[levels.row(1)[x]]) << x;
    }
  }
}

}  // namespace fc::test
