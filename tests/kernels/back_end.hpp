// The tests that every back end must pass. Each program instantiates them with its own back ends.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <ostream>
#include <string>

#include "kernels/cpu/convert.hpp"
#include "tests/kernels/canvas.hpp"
#include "tests/support/require.hpp"

namespace fc::test {

struct BackEnd {
  std::string name;
  std::string need;  // its word in FRAMECAST_REQUIRE
  std::function<bool()> present;
  std::function<void(const Canvas& input, Colour colour, Canvas& output)> convert;
};

inline std::ostream& operator<<(std::ostream& out, const BackEnd& back_end) { return out << back_end.name; }

inline std::string describe(Colour colour) {
  return std::string(name_of(colour.matrix)) + "_" + name_of(colour.range);
}

inline void convert_on_cpu(cpu::Isa isa, const Canvas& input, Colour colour, Canvas& output) {
  cpu::convert({input.view(input.bytes().data()), colour, output.view(output.bytes().data())}, isa);
}

// All 2^24 triples in every colour space. accuracy_test.cpp ties the scalar back end to the standards.
void expect_scalar_bytes_for_every_triple(const BackEnd& back_end, size_t output_offset = 0);

class Conversion : public testing::TestWithParam<BackEnd> {
 protected:
  void SetUp() override { FC_NEED(GetParam().present(), GetParam().need); }
};

}  // namespace fc::test
