// The tests that every back end must pass. Each program instantiates them with its own back ends.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <ostream>
#include <string>

#include "kernels/cpu/convert.hpp"
#include "tests/kernels/reference.hpp"
#include "tests/support/require.hpp"

namespace fc::test {

struct BackEnd {
  std::string name;
  std::string need;  // its word in FRAMECAST_REQUIRE
  std::function<bool()> present;
  std::function<void(const Canvas& input, const Recipe& recipe, Canvas& output)> convert;
  std::function<void(const Canvas& input, int sample_shift, const Development& how, Canvas& output)> develop;
};

inline std::ostream& operator<<(std::ostream& out, const BackEnd& back_end) { return out << back_end.name; }

inline std::string describe(Colour colour) {
  return std::string(name_of(colour.matrix)) + "_" + name_of(colour.range);
}

// `previous` holds the bytes of the recipe's previous frame, if it has one.
Job make_job(const ConstImage& input, const Recipe& recipe, const uint8_t* previous, const Image& output);

void convert_on_cpu(cpu::Isa isa, const Canvas& input, const Recipe& recipe, Canvas& output);

std::vector<PixelFormat> formats_where(bool (*test)(PixelFormat));
std::vector<PixelFormat> input_formats();   // those whose samples are bytes of colour or gray
std::vector<PixelFormat> output_formats();  // those that any input can become

// Converts, and checks every byte of the output's memory against the scalar back end and the reference.
// Returns the PSNR from the reference, in dB.
double check_conversion(const BackEnd& back_end, const Canvas& input, const Recipe& recipe,
                        PixelFormat format, Size size, Margins margins = {0, 0, 64});

// All 2^24 triples in every colour space. accuracy_test.cpp ties the scalar back end to the standards.
void expect_scalar_bytes_for_every_triple(const BackEnd& back_end, size_t output_offset = 0);

class Conversion : public testing::TestWithParam<BackEnd> {
 protected:
  void SetUp() override { FC_NEED(GetParam().present(), GetParam().need); }
};

}  // namespace fc::test
