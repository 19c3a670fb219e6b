#include "tests/kernels/back_end.hpp"

#include <array>
#include <cmath>

#include "core/limits.hpp"
#include "tests/kernels/reference.hpp"

namespace fc::test {
namespace {

using Pixel = std::array<int, 4>;

// Fills a picture wide enough for the vector paths with one pair, and returns what the pair becomes.
std::array<Pixel, 2> convert_pair(const BackEnd& back_end, std::array<uint8_t, 4> uyvy, Colour colour) {
  const Size size{32, 1};
  Canvas input(PixelFormat::kUyvy, size);
  for (size_t i = 0; i < input.bytes().size(); ++i) input.bytes()[i] = uyvy[i % 4];
  Canvas output(PixelFormat::kRgba, size);
  back_end.convert(input, colour, output);
  const uint8_t* p = output.row(0);
  return {Pixel{p[0], p[1], p[2], p[3]}, Pixel{p[4], p[5], p[6], p[7]}};
}

testing::AssertionResult follows_reference(const Canvas& input, Colour colour, const Canvas& output) {
  const Reference reference(colour);
  for (int y = 0; y < input.size().height; ++y) {
    for (size_t x = 0; x < static_cast<size_t>(input.size().width); ++x) {
      const uint8_t* pair = input.row(y) + x / 2 * 4;
      const uint8_t* got = output.row(y) + x * 4;
      const std::array<double, 3> want = reference.rgb(pair[x % 2 == 0 ? 1 : 3], pair[0], pair[2]);
      bool right = got[3] == 255;
      for (int c = 0; c < 3; ++c) right = right && std::abs(got[c] - want[c]) < 0.501;
      if (!right) return testing::AssertionFailure() << "pixel " << x << ", " << y << " is wrong";
    }
  }
  return testing::AssertionSuccess();
}

// Converts random pixels in a random colour space, and checks every byte of the output's memory.
void check_geometry(const BackEnd& back_end, Size size, Margins in, Margins out, std::mt19937& random) {
  const Colour colour{kMatrices[random() % 3], kRanges[random() % 2]};
  SCOPED_TRACE(testing::Message() << to_string(size) << " " << describe(colour) << ", input offset "
                                  << in.before << " padding " << in.between << ", output offset "
                                  << out.before << " padding " << out.between);
  Canvas input(PixelFormat::kUyvy, size, in, 0xff);
  input.randomise(random);
  // Unequal fills expose pixels that were not written.
  Canvas got(PixelFormat::kRgba, size, out, 0xee);
  Canvas want(PixelFormat::kRgba, size, {}, 0x11);
  back_end.convert(input, colour, got);
  convert_on_cpu(cpu::Isa::kScalar, input, colour, want);
  EXPECT_TRUE(got.same_pixels_as(want));
  EXPECT_TRUE(got.guards_intact());
  EXPECT_TRUE(follows_reference(input, colour, got));
}

}  // namespace

void expect_scalar_bytes_for_every_triple(const BackEnd& back_end, size_t output_offset) {
  Canvas want(PixelFormat::kRgba, kTripleBandSize);
  for (int band = 0; band < kTripleBands; ++band) {
    const Canvas input = triple_band(band);
    for (const Matrix matrix : kMatrices) {
      for (const Range range : kRanges) {
        Canvas got(PixelFormat::kRgba, kTripleBandSize, {output_offset, 0, 0}, 0xee);
        back_end.convert(input, {matrix, range}, got);
        convert_on_cpu(cpu::Isa::kScalar, input, {matrix, range}, want);
        ASSERT_TRUE(got.same_pixels_as(want)) << describe({matrix, range}) << ", band " << band;
      }
    }
  }
}

TEST_P(Conversion, UsesTheTaggedMatrix) {
  const std::array<uint8_t, 4> red = {102, 63, 240, 63};
  EXPECT_EQ(convert_pair(GetParam(), red, {Matrix::kBt709, Range::kLimited})[0], (Pixel{255, 1, 0, 255}));
  EXPECT_EQ(convert_pair(GetParam(), red, {Matrix::kBt601, Range::kLimited})[0], (Pixel{233, 0, 2, 255}));
}

TEST_P(Conversion, UsesTheTaggedRange) {
  const std::array<uint8_t, 4> black_and_white = {128, 16, 128, 235};
  for (const Matrix matrix : kMatrices) {
    EXPECT_EQ(convert_pair(GetParam(), black_and_white, {matrix, Range::kLimited}),
              (std::array{Pixel{0, 0, 0, 255}, Pixel{255, 255, 255, 255}}));
    EXPECT_EQ(convert_pair(GetParam(), black_and_white, {matrix, Range::kFull}),
              (std::array{Pixel{16, 16, 16, 255}, Pixel{235, 235, 235, 255}}));
  }
}

TEST_P(Conversion, PaddedRowsGiveTheSamePicture) {
  const Size size{720, 576};
  Canvas tight(PixelFormat::kUyvy, size);
  Canvas padded(PixelFormat::kUyvy, size, {0, 1472 - 1440, 0}, 0xff);
  for (Canvas* input : {&tight, &padded}) {
    std::mt19937 random(1);
    input->randomise(random);
  }
  Canvas from_tight(PixelFormat::kRgba, size, {}, 0x11);
  Canvas from_padded(PixelFormat::kRgba, size, {}, 0xee);
  GetParam().convert(tight, {}, from_tight);
  GetParam().convert(padded, {}, from_padded);
  EXPECT_TRUE(from_padded.same_pixels_as(from_tight));
  EXPECT_TRUE(follows_reference(padded, {}, from_padded));
}

TEST_P(Conversion, GeometryOfEverySmallSize) {
  std::mt19937 random(2);
  for (int height = 1; height <= 3; ++height) {
    for (int width = 1; width <= 50 && !HasFailure(); ++width) {
      check_geometry(GetParam(), {width, height}, {}, {0, 0, 64}, random);
    }
  }
}

TEST_P(Conversion, GeometryWithRandomStridesAndOffsets) {
  std::mt19937 random(3);
  // Half of the values are multiples of 16, or the vector paths would hardly ever be taken.
  const auto spare = [&] { return size_t{random() % 5} << (random() % 2 == 0 ? 4 : random() % 4); };
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    const int multiple = random() % 2 == 0 ? 4 : 1;
    const Size size{static_cast<int>(1 + random() % 150) * multiple, static_cast<int>(1 + random() % 20)};
    const Margins in{spare(), spare(), 0};
    const Margins out{spare(), spare(), 64};
    check_geometry(GetParam(), size, in, out, random);
  }
}

TEST_P(Conversion, GeometryOfRealAndExtremeSizes) {
  std::mt19937 random(4);
  for (const Size size : {Size{1920, 1080}, Size{1366, 768}, Size{kMaxSide, 3}, Size{kMaxSide - 1, 3},
                          Size{1, kMaxSide}, Size{12, kMaxSide}}) {
    check_geometry(GetParam(), size, {}, {64, 0, 64}, random);
  }
}

}  // namespace fc::test
