// The sampler, the writer and the grid of the strip kernel.
#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pair_readers.cuh"
#include "kernels/cuda/strip_kernel.cuh"
#include "kernels/cuda/strip_writers.cuh"

namespace fc {
namespace cuda {
namespace {

// A thread takes more rows, and so shares out its set-up, while there are still this many to fill a large
// GPU.
constexpr int kEnoughThreads = 100000;
// A stronger reduction has too few pixels to fill a GPU. In the tile kernel, threads share them.
constexpr int kMostTaps = 12;

unsigned blocks_for(int count, unsigned each) { return (count + each - 1) / each; }

// The most pixels that a box covers along this axis.
int most_taps(const Axis& axis) {
  if (axis.length < axis.scaled || axis.is_bilinear) return 2;
  int common = axis.length;  // becomes the greatest common divisor, which C++14 lacks
  for (int other = axis.scaled; other != 0;) {
    const int rest = common % other;
    common = other;
    other = rest;
  }
  // A box can start as little as `common` units before a pixel ends, and a pixel is `scaled` units wide.
  return 1 + static_cast<int>(blocks_for(axis.length - common, axis.scaled));
}

int upright_rows(const Plan& plan, int batch) {
  const bool pairs_rows = plan.output_model == ColourModel::kYuv;
  const int pixels = plan.target.width * plan.target.height;
  int rows = std::max(batch, pairs_rows ? 2 : 1);
  while (rows < kMostUprightRows && pixels / (2 * rows) >= kEnoughThreads) rows *= 2;
  return rows;
}

template <class Sampler, class Writer>
bool launch_sampling(Launch& launch, const Sampler& sampler, const Writer& writer) {
  const Plan& plan = launch.plan;
  const Size size = plan.output_size;
  const Span x{plan.target.x, plan.target.width}, y{plan.target.y, plan.target.height};
  const Strips strips =
      plan.transpose ? Strips{size, y, x, kTurnedColumnBits, kTurnedRows, true}
                     : Strips{size, x, y, kUprightColumnBits, upright_rows(plan, Sampler::kBatch), false};
  const dim3 blocks(blocks_for(plan.transpose ? size.height : size.width, strips.block_columns()),
                    blocks_for(plan.transpose ? size.width : size.height, strips.block_rows()));
  return launch.start(convert_strips<Sampler, Writer>, blocks, kStripThreads, strips, sampler, writer);
}

template <class Pairs, class Writer>
bool launch_scaled(Launch& launch, const Pairs& pairs, const Writer& writer) {
  const Plan& plan = launch.plan;
  const int across = most_taps(plan.x) / 2 + 1, down = most_taps(plan.y);
  const bool has_room = std::min(plan.input_size.width, plan.input_size.height) >= kMostTaps;
  if (2 * across > kMostTaps || down > kMostTaps || !has_room) return false;
  if (across <= 2 && down <= 2)
    return launch_sampling(launch, BoxSampler<Pairs, 2, 2, false>(pairs, plan, down), writer);
  if (across <= 2 && down <= 3)
    return launch_sampling(launch, BoxSampler<Pairs, 2, 3, false>(pairs, plan, down), writer);
  if (across <= 4) return launch_sampling(launch, BoxSampler<Pairs, 4, 3, true>(pairs, plan, down), writer);
  return launch_sampling(launch, BoxSampler<Pairs, kMostTaps / 2, 3, true>(pairs, plan, down), writer);
}

template <class Pairs, class Writer>
bool launch_writing(Launch& launch, const Pairs& pairs, const Writer& writer) {
  const Plan& plan = launch.plan;
  if (!writer.fits(plan)) return false;
  if (plan.scaled) return launch_scaled(launch, pairs, writer);
  return launch_sampling(launch, PickSampler<Pairs>(pairs, plan), writer);
}

template <class Pairs>
bool launch_reading(Launch& launch) {
  const Job& job = launch.job;
  const FormatInfo& format = info_of(job.input.format);
  const Pairs pairs(job.input, format);
  if (!pairs.fits(format)) return false;
  if (launch.plan.output_model == ColourModel::kFloatRgb)
    return launch_writing(launch, pairs, FloatWriter(job.output, launch.plan));
  return launch_writing(launch, pairs, ByteWriter(job.output, launch.plan));
}

}  // namespace

bool launch_strips(Launch& launch) {
  // The bus then sets the pace, and the tile kernel's wider stores make better use of it.
  if (launch.crossing.output) return false;
  const Plan& plan = launch.plan;
  const bool as_progressive = plan.deinterlace == Deinterlace::kNone ||
                              (plan.deinterlace == Deinterlace::kWeave && plan.input[1].shift_y == 0);
  const bool writes_fields = plan.keeps_fields && plan.output_model == ColourModel::kYuv;
  // Whole pairs are read, and an odd width ends in half of one.
  const bool has_whole_pairs = plan.x.start + plan.x.length <= (plan.input_size.width & ~1);
  if (plan.input_model != ColourModel::kYuv || !as_progressive || writes_fields || !has_whole_pairs)
    return false;
  return launch_reading<PackedPairs>(launch) || launch_reading<SemiPlanarPairs>(launch) ||
         launch_reading<PlanarPairs>(launch);
}

}  // namespace cuda
}  // namespace fc
