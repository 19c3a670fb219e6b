#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "tests/kernels/back_end.hpp"

namespace fc::test {
namespace {

constexpr cpu::Isa kIsas[] = {cpu::Isa::kScalar, cpu::Isa::kAvx2, cpu::Isa::kNeon};

BackEnd cpu_back_end(cpu::Isa isa) {
  return {cpu::name_of(isa), cpu::name_of(isa), [isa] { return cpu::available(isa); },
          [isa](const Canvas& input, Colour colour, Canvas& output) {
            convert_on_cpu(isa, input, colour, output);
          }};
}

INSTANTIATE_TEST_SUITE_P(Cpu, Conversion,
                         testing::Values(cpu_back_end(cpu::Isa::kScalar), cpu_back_end(cpu::Isa::kAvx2),
                                         cpu_back_end(cpu::Isa::kNeon)),
                         testing::PrintToStringParamName());

TEST(EveryTriple, Avx2GivesTheScalarBytes) {
  FC_NEED(cpu::available(cpu::Isa::kAvx2), "avx2");
  expect_scalar_bytes_for_every_triple(cpu_back_end(cpu::Isa::kAvx2));
}

TEST(EveryTriple, NeonGivesTheScalarBytes) {
  FC_NEED(cpu::available(cpu::Isa::kNeon), "neon");
  expect_scalar_bytes_for_every_triple(cpu_back_end(cpu::Isa::kNeon));
}

class CpuIsa : public testing::TestWithParam<cpu::Isa> {
 protected:
  void SetUp() override { FC_NEED(cpu::available(GetParam()), cpu::name_of(GetParam())); }
};

// Guard bytes cannot show a stray read, but a page without access can.
TEST_P(CpuIsa, ReadsNothingOutsideThePicture) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* pages = mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(pages, MAP_FAILED);
  uint8_t* readable = static_cast<uint8_t*>(pages) + page;
  ASSERT_EQ(mprotect(readable, page, PROT_READ | PROT_WRITE), 0);
  std::memset(readable, 128, page);

  for (int width = 1; width <= 70; ++width) {
    const ImageLayout layout = make_layout(PixelFormat::kUyvy, {width, 2});
    for (const uint8_t* start : {readable, readable + page - layout.bytes}) {
      Canvas output(PixelFormat::kRgba, layout.size);
      cpu::convert({const_view_of(layout, start), {Matrix::kBt601, Range::kFull}, output.view(output.row(0))},
                   GetParam());
      EXPECT_EQ(output.row(1)[width * 4 - 2], 128) << "width " << width;
    }
  }
  munmap(pages, 3 * page);
}

TEST_P(CpuIsa, RefusesFormatsThatItCannotConvert) {
  const Canvas input(PixelFormat::kRgba, {32, 1});
  Canvas output(PixelFormat::kUyvy, {32, 1});
  EXPECT_THROW(convert_on_cpu(GetParam(), input, {}, output), std::invalid_argument);
}

INSTANTIATE_TEST_SUITE_P(Cpu, CpuIsa, testing::ValuesIn(kIsas),
                         [](const auto& row) { return cpu::name_of(row.param); });

TEST(CpuChoice, PrefersVectorsToScalar) {
  EXPECT_TRUE(cpu::available(cpu::best_isa()));
  EXPECT_EQ(cpu::best_isa() != cpu::Isa::kScalar,
            cpu::available(cpu::Isa::kAvx2) || cpu::available(cpu::Isa::kNeon));
}

TEST(CpuChoice, RefusesAnIsaThatIsMissing) {
  const Canvas input(PixelFormat::kUyvy, {32, 1});
  Canvas output(PixelFormat::kRgba, {32, 1});
  const cpu::Isa missing = cpu::available(cpu::Isa::kNeon) ? cpu::Isa::kAvx2 : cpu::Isa::kNeon;
  EXPECT_THROW(convert_on_cpu(missing, input, {}, output), std::invalid_argument);
}

}  // namespace
}  // namespace fc::test
