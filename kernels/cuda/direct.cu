// The reader, the writer and the grid of the direct kernel.
#include <algorithm>

#include "kernels/cuda/direct_kernel.cuh"
#include "kernels/cuda/group_readers.cuh"
#include "kernels/cuda/group_writers.cuh"
#include "kernels/cuda/launch.cuh"

namespace fc {
namespace cuda {
namespace {

// A full grid would read a whole frame over the bus and only then write it. A small one that walks down
// the picture keeps both directions busy, and leaves most of the GPU to other work.
constexpr unsigned kBusBlocks = 32;

template <class Reader, class Writer>
bool launch_groups(Launch& launch, const FormatInfo& format, const Writer& writer) {
  const Reader reader(launch.job.input, format);
  const Size size = launch.job.output.size;
  if (!reader.fits(format) || size.width % Reader::kPixels != 0 || !writer.fits()) return false;

  const GroupGrid grid(size.width / Reader::kPixels, size.height / Writer::kRows);
  constexpr unsigned kGroupsPerBlock = kDirectThreads * Writer::kGroupsPerThread;
  const unsigned blocks = (grid.count() + kGroupsPerBlock - 1) / kGroupsPerBlock;
  if (!launch.crossing.input || !launch.crossing.output)
    return launch.start(convert_directly<Reader, Writer, false>, blocks, kDirectThreads, grid, reader,
                        writer);
  // Smaller groups need more blocks to keep as many bytes in flight.
  const unsigned few = std::min(blocks, kBusBlocks * kVectorPixels / Reader::kPixels);
  return launch.start(convert_directly<Reader, Writer, true>, few, kDirectThreads, grid, reader, writer);
}

template <class Writer>
bool launch_with_any_reader(Launch& launch, const FormatInfo& format, const Writer& writer) {
  return launch_groups<PackedReader>(launch, format, writer) ||
         launch_groups<SemiPlanarReader>(launch, format, writer) ||
         launch_groups<PlanarReader<uint16_t>>(launch, format, writer);
}

bool launch_to_rgb(Launch& launch) {
  const Job& job = launch.job;
  const Component red = info_of(job.output.format).components[0];
  FormatInfo format = info_of(job.input.format);
  YuvToRgb k = yuv_to_rgb(job.colour);
  // Blue is to Cb as red is to Cr, so BGR is RGB with both pairs exchanged.
  if (red.offset != 0) {
    std::swap(format.components[1], format.components[2]);
    std::swap(k.r_cr, k.b_cb);
    std::swap(k.g_cr, k.g_cb);
    std::swap(k.r_bias, k.b_bias);
  }
  const OutputPlane plane = plane_of(job.output, 0);
  if (red.step == 3)
    return launch_with_any_reader(launch, format,
                                  TripleWriter{plane, k, static_cast<unsigned>(job.output.size.width)});
  const QuadWriter<kVectorPixels> writer{plane, k};
  return launch_with_any_reader(launch, format, writer) ||
         launch_groups<PlanarReader<uint32_t>>(launch, format, writer) ||
         launch_groups<SinglePixelReader>(launch, format, QuadWriter<1>{plane, k});
}

}  // namespace

bool launch_directly(Launch& launch) {
  const Job& job = launch.job;
  const Plan& plan = launch.plan;
  if (!is_plain(job) || plan.input_model != ColourModel::kYuv) return false;
  if (plan.output_model == ColourModel::kRgb) return launch_to_rgb(launch);
  const FormatInfo& format = info_of(job.input.format);
  const OutputPlane first = plane_of(job.output, 0);
  if (plan.output_model == ColourModel::kGray)
    return launch_with_any_reader(launch, format,
                                  GrayWriter{first, plan.fixed.gain[0][0], plan.fixed.bias[0]});
  if (job.output.format == PixelFormat::kI420) return false;
  if (plan.output_model == ColourModel::kYuv)
    return launch_with_any_reader(launch, format, Nv12Writer{first, plane_of(job.output, 1)});
  if (plan.output_sample == kFloat32)
    return launch_with_any_reader(launch, format, PlanesWriter<float>(job.output, plan));
  return launch_with_any_reader(launch, format, PlanesWriter<__half>(job.output, plan));
}

}  // namespace cuda
}  // namespace fc
