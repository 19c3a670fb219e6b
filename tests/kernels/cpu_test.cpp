#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include "tests/kernels/back_end.hpp"

namespace fc::test {
namespace {

constexpr cpu::Isa kIsas[] = {cpu::Isa::kScalar, cpu::Isa::kAvx2, cpu::Isa::kNeon};

BackEnd cpu_back_end(cpu::Isa isa) {
  return {
      cpu::name_of(isa), cpu::name_of(isa), [isa] { return cpu::available(isa); },
      [isa](const Canvas& input, const Recipe& recipe, Canvas& output) {
        convert_on_cpu(isa, input, recipe, output);
      },
      [isa](const Canvas& input, int shift, const Development& how, Canvas& output) {
        cpu::develop({input.view(input.bytes().data()), output.view(output.bytes().data()), shift, how}, isa);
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

  int round = 0;
  for (const PixelFormat format : input_formats()) {
    for (int width = 1; width <= 70; ++width, ++round) {
      const ImageLayout layout = make_layout(format, {width, 2 + round % 3});
      for (const uint8_t* start : {readable, readable + page - layout.bytes}) {
        for (const Size size : {layout.size, Size{(width + 2) / 3, 1}, Size{width + 9, 5}}) {
          Canvas output(PixelFormat::kRgba, size);
          Job job{const_view_of(layout, start), {Matrix::kBt601, Range::kFull}, output.view(output.row(0))};
          job.geometry.target = whole_picture(size).target;
          for (const Deinterlace mode : {Deinterlace::kNone, Deinterlace::kAdaptive}) {
            job.fields = {mode, round % 2, job.input};
            cpu::convert(job, GetParam());
            ASSERT_EQ(output.row(size.height - 1)[size.width * 4 - 2], 128)
                << name_of(format) << " " << width;
          }
        }
      }
    }
  }
  munmap(pages, 3 * page);
}

// Mirrored and turned pictures go by tiles of 256x16, and packed rows in pairs from the two halves.
TEST_P(CpuIsa, OrientsPicturesOfSeveralTiles) {
  std::mt19937 random(1);
  for (const PixelFormat from : {PixelFormat::kUyvy, PixelFormat::kNv12, PixelFormat::kI422}) {
    Canvas input(from, {534, 36});
    input.randomise(random);
    for (const Rect source : {Rect{0, 0, 512, 32}, Rect{1, 1, 257, 17}, Rect{2, 1, 531, 35}}) {
      for (int bits = 0; bits < 16; ++bits) {
        const Orientation turn{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
        const PixelFormat to = (bits & 8) != 0 ? PixelFormat::kBgr : PixelFormat::kRgba;
        const Rect target = turn.transpose ? Rect{1, 2, source.height, source.width}
                                           : Rect{1, 2, source.width, source.height};
        SCOPED_TRACE(testing::Message() << name_of(from) << ", width " << source.width << ", case " << bits);
        check_conversion(cpu_back_end(GetParam()), input, {{}, Geometry{source, turn, target}}, to,
                         {target.width + 2, target.height + 3});
      }
    }
  }
}

TEST_P(CpuIsa, RefusesFormatsThatItCannotConvert) {
  const Canvas input(PixelFormat::kRgba, {32, 1});
  Canvas output(PixelFormat::kUyvy, {32, 1});
  EXPECT_THROW(convert_on_cpu(GetParam(), input, {}, output), std::invalid_argument);
}

TEST_P(CpuIsa, RefusesBayerThatItCannotDevelop) {
  const auto develop = [&](PixelFormat from, Size size, int shift, const Development& how) {
    Canvas output(PixelFormat::kRgba, size);
    cpu_back_end(GetParam()).develop(Canvas(from, size), shift, how, output);
  };
  EXPECT_NO_THROW(develop(PixelFormat::kBayerRggb10, {4, 4}, 6, {}));
  EXPECT_THROW(develop(PixelFormat::kBayerRggb10, {4, 3}, 0, {}), std::invalid_argument);
  EXPECT_THROW(develop(PixelFormat::kBayerRggb12, {4, 4}, 6, {}), std::invalid_argument);
  EXPECT_THROW(develop(PixelFormat::kBayerRggb10, {4, 4}, 0, {64, 64}), std::invalid_argument);
  EXPECT_THROW(develop(PixelFormat::kGray10, {4, 4}, 0, {}), std::invalid_argument);
}

TEST_P(CpuIsa, RefusesGeometryThatDoesNotFit) {
  const Canvas input(PixelFormat::kUyvy, {8, 4});
  Canvas output(PixelFormat::kNv12, {8, 4});
  const Rect all{0, 0, 8, 4};
  for (const Geometry& geometry :
       {Geometry{{1, 0, 8, 4}, {}, all}, Geometry{{0, -1, 8, 4}, {}, all}, Geometry{{0, 0, 0, 4}, {}, all},
        Geometry{all, {}, {0, 2, 8, 4}}, Geometry{all, {}, {1, 0, 6, 4}}}) {
    EXPECT_THROW(convert_on_cpu(GetParam(), input, {{}, geometry}, output), std::invalid_argument);
  }
  const Canvas smaller(PixelFormat::kUyvy, {8, 2});
  EXPECT_THROW(convert_on_cpu(GetParam(), input, {{}, {}, Deinterlace::kAdaptive, 0, &smaller}, output),
               std::invalid_argument);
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
