// The scalar back end against the standards, over all 2^24 triples. The others must equal it.
#include <cmath>
#include <cstdio>

#include "tests/kernels/back_end.hpp"
#include "tests/kernels/reference.hpp"

namespace fc::test {
namespace {

struct Accuracy {
  double worst_error = 0;
  uint64_t misrounded = 0;
  uint64_t checksum = 0;  // the sum of (2n + 1) * pixel n, read as a little-endian word
};

Accuracy measure_accuracy(Colour colour) {
  const Reference reference(colour);
  Accuracy accuracy;
  Canvas output(PixelFormat::kRgba, kTripleBandSize);
  uint64_t n = 0;
  for (int band = 0; band < kTripleBands; ++band) {
    convert_on_cpu(cpu::Isa::kScalar, triple_band(band), {colour}, output);
    const uint8_t* got = output.row(0);
    for (uint32_t i = 0; i < kTriplesPerBand; ++i, ++n, got += 4) {
      const auto want = reference.rgb(uint8_t(n), uint8_t(n >> 16), uint8_t(n >> 8));
      for (int c = 0; c < 3; ++c) {
        const double error = std::abs(got[c] - want[c]);
        accuracy.worst_error = std::max(accuracy.worst_error, error);
        // Either neighbour of an exact tie is right; the margin absorbs float64's own error.
        if (error > 0.5 + 1e-9) ++accuracy.misrounded;
      }
      uint32_t word = 0;
      std::memcpy(&word, got, sizeof word);
      accuracy.checksum += (2 * n + 1) * word;
    }
  }
  return accuracy;
}

// Computed with NumPy from the formula in docs/reference/colour.md. They hold x86 and ARM builds, which
// never meet in one process, to the same bytes.
constexpr uint64_t kChecksums[] = {
    0x1c145feb87123c00, 0xccb304a8c1147a00, 0x25b78a3cffbe9f00,
    0xf2ff961fb6a8dc00, 0x70c6c41177173700, 0x47409a0335193800,
};

class ColourSpace : public testing::TestWithParam<int> {
 public:
  static Colour at(int index) { return {kMatrices[index / 2], kRanges[index % 2]}; }
};

TEST_P(ColourSpace, EveryTripleFollowsTheStandard) {
  const Colour colour = at(GetParam());
  const Accuracy accuracy = measure_accuracy(colour);
  const double percent = 100.0 * static_cast<double>(accuracy.misrounded) / (3 << 24);
  std::printf("%s: worst error %.6f, %llu values misrounded (%.5f%%)\n", describe(colour).c_str(),
              accuracy.worst_error, static_cast<unsigned long long>(accuracy.misrounded), percent);
  EXPECT_LT(accuracy.worst_error, 0.501);
  EXPECT_LE(percent, 0.005);
  EXPECT_EQ(accuracy.checksum, kChecksums[GetParam()]);
}

INSTANTIATE_TEST_SUITE_P(Scalar, ColourSpace, testing::Range(0, 6),
                         [](const auto& row) { return describe(ColourSpace::at(row.param)); });

}  // namespace
}  // namespace fc::test
