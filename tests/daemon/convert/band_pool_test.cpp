#include "daemon/convert/band_pool.hpp"

#include <gtest/gtest.h>

#include <future>
#include <random>

#include "kernels/cpu/convert.hpp"

namespace fc::test {
namespace {

TEST(Bands, GiveTheBytesOfOneThreadInEveryFormat) {
  BandPool pool(3);
  const auto check_all = [&](Size size) {
    for (const FormatInfo& from : kFormats) {
      for (const FormatInfo& to : kFormats) {
        if (!from.input || from.model == ColourModel::kCompressed || !to.output) continue;
        if (is_bayer(from.format) || (is_deep(to.format) && !is_deep(from.format))) continue;
        if (to.chroma_shift_y != 0 && size.height % 2 != 0) continue;
        const ImageLayout in = make_layout(from.format, size), out = make_layout(to.format, size);
        std::vector<uint8_t> input(in.bytes), alone(out.bytes), shared(out.bytes, 0xAA);
        std::generate(input.begin(), input.end(), std::minstd_rand());
        Job job{
            const_view_of(in, input.data()), {Matrix::kBt709, Range::kLimited}, view_of(out, alone.data())};
        job.tone.window.high = 50000;
        if (size.height % 2 != 0) job.chroma = ChromaSiting::kLeft;
        cpu::convert(job);
        job.output = view_of(out, shared.data());
        pool.convert(job);
        EXPECT_TRUE(shared == alone) << from.name << " to " << to.name << " at " << to_string(size);
      }
    }
  };
  // Two callers at once, as with two cameras.
  const auto other = std::async(std::launch::async, check_all, Size{34, 193});
  check_all({36, 258});
}

TEST(Bands, CopyEveryRowOfEveryPlane) {
  BandPool pool(3);
  for (const FormatInfo& info : kFormats) {
    if (!info.input || info.model == ColourModel::kCompressed) continue;
    const ImageLayout layout = make_layout(info.format, {34, 193});
    std::vector<uint8_t> input(layout.bytes), copy(layout.bytes);
    std::generate(input.begin(), input.end(), std::minstd_rand());
    pool.copy(const_view_of(layout, input.data()), view_of(layout, copy.data()));
    EXPECT_TRUE(copy == input) << info.name;
  }
}

}  // namespace
}  // namespace fc::test
