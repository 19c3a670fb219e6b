// Bayer, on every back end.
#include "core/limits.hpp"
#include "tests/kernels/bayer_reference.hpp"
#include "tests/kernels/dice.hpp"

namespace fc::test {
namespace {

constexpr Demosaic kDemosaics[] = {Demosaic::kFast, Demosaic::kBest};

Development any_development(PixelFormat format, Demosaic demosaic, Dice& dice) {
  const int largest = (1 << depth_of(format)) - 1;
  const auto between = [&](float low, float high) {
    return low + (high - low) * static_cast<float>(dice.below(1000)) / 1000;
  };
  Development how{dice.below(largest / 8),
                  largest - dice.below(largest / 8),
                  {between(0.6F, 2), between(0.6F, 2)},
                  demosaic};
  for (int n = 0; n < 9; ++n) how.matrix[n / 3][n % 3] += between(-0.3F, 0.3F);
  if (dice.coin()) how.gamma = between(kLeastGamma, kMostGamma);
  return how;
}

void check_development(const BackEnd& back_end, const Canvas& input, int shift, const Development& how,
                       PixelFormat format, Margins margins = {0, 0, 64}) {
  const Size size = input.size();
  SCOPED_TRACE(testing::Message() << to_string(size) << " " << name_of(input.format()) << ", shift " << shift
                                  << ", demosaic " << static_cast<int>(how.demosaic) << ", gamma "
                                  << how.gamma);
  Canvas output(format, size, margins, 0xee);
  back_end.develop(input, shift, how, output);
  EXPECT_TRUE(output.guards_intact());
  const Picture got = read_picture(output), want = reference_development(input, shift, how);
  // Near black a plain power is steep enough to show the rounding of floats.
  constexpr double kLinearError = 2e-5;
  const double steps = how.gamma != kSrgbGamma && how.gamma < 1 ? 1.1 : 0.75;
  for (int n = 0; n < size.width * size.height; ++n) {
    ASSERT_EQ(output.row(n / size.width)[n % size.width * 4 + 3], 255);
    for (int c = 0; c < 3; ++c) {
      const double value = got.pixels[n][c], linear = want.pixels[n][c];
      const bool is_near = value >= reference_gamma(linear - kLinearError, how.gamma) - steps &&
                           value <= reference_gamma(linear + kLinearError, how.gamma) + steps;
      ASSERT_TRUE(is_near) << "component " << c << " of pixel " << n % size.width << ", " << n / size.width
                           << " is " << value << ", not " << reference_gamma(linear, how.gamma);
    }
  }
}

Triple flat_colour(const BackEnd& back_end, std::array<int, 3> rgb, const Development& how) {
  Canvas input(PixelFormat::kBayerRggb8, {4, 4}), output(PixelFormat::kRgba, {4, 4});
  input.paint([&](int, int y, int x) { return rgb[y % 2 + x % 2]; });
  back_end.develop(input, 0, how, output);
  const Picture picture = read_picture(output);
  EXPECT_EQ(std::count(picture.pixels.begin(), picture.pixels.end(), picture.pixels[0]), 16);
  return picture.pixels[0];
}

}  // namespace

TEST_P(Conversion, GeometryOfEveryBayerFormat) {
  Dice dice(51);
  for (const PixelFormat from : formats_where(is_bayer)) {
    for (int round = 0; round < 8 && !HasFailure(); ++round) {
      const bool aligned = round % 4 < 2;
      const Size size{2 + 2 * dice.below(round < 4 ? 4 : 40), 2 + 2 * dice.below(round < 4 ? 4 : 16)};
      const size_t unit = aligned ? 16 : 4;
      const Canvas input = dice.noise(from, size, aligned);
      const int shift = dice.below(spare_bits(from) + 1);
      const Development how = any_development(from, kDemosaics[round % 2], dice);
      const PixelFormat to = dice.coin() ? PixelFormat::kRgba : PixelFormat::kBgra;
      check_development(GetParam(), input, shift, how, to, {unit * dice.below(3), unit * dice.below(3), 64});
    }
  }
}

TEST_P(Conversion, DevelopsPicturesOfSeveralTiles) {
  Dice dice(52);
  for (const Demosaic demosaic : kDemosaics) {
    for (const auto& [from, size] : {std::pair{PixelFormat::kBayerGrbg10, Size{1028, 66}},
                                     {PixelFormat::kBayerBggr10p, Size{1030, 10}},
                                     {PixelFormat::kBayerRggb12p, Size{kMaxSide, 2}},
                                     {PixelFormat::kBayerGbrg8, Size{2, kMaxSide}}}) {
      const Canvas input = dice.noise(from, size);
      check_development(GetParam(), input, 0, any_development(from, demosaic, dice), PixelFormat::kRgba);
    }
  }
}

TEST_P(Conversion, LinearDevelopmentKeepsEveryFlatLevel) {
  for (const Demosaic demosaic : kDemosaics) {
    Development how{0, 255, {}, demosaic};
    how.gamma = 1;
    for (int red = 0; red < 256; red += 3) {
      const std::array rgb{red, (red + 1) % 256, 255 - (red + 1) % 256};
      ASSERT_EQ(flat_colour(GetParam(), rgb, how), (Triple{1.0 * rgb[0], 1.0 * rgb[1], 1.0 * rgb[2]}));
    }
  }
}

TEST_P(Conversion, ClippedHighlightsHaveNoTint) {
  EXPECT_EQ(flat_colour(GetParam(), {255, 255, 255}, {16, 255, {2.1F, 1.6F}}), (Triple{255, 255, 255}));
  EXPECT_EQ(flat_colour(GetParam(), {255, 255, 255}, {16, 255, {0.5F, 1.6F}}), (Triple{188, 188, 188}));
}

}  // namespace fc::test
