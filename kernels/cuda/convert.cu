// The choice of a kernel and its grid.
#include <algorithm>
#include <utility>

#include "kernels/cuda/convert.hpp"
#include "kernels/cuda/direct_kernel.cuh"
#include "kernels/cuda/sources.cuh"
#include "kernels/cuda/tile_kernel.cuh"

namespace fc {
namespace cuda {
namespace {

// A full grid would read a whole frame over the bus and only then write it. A small one that walks down
// the picture keeps both directions busy, and leaves most of the GPU to other work.
constexpr unsigned kBusBlocks = 32;
constexpr int kBusTiles = 256;

// Tiles shrink until there are this many, to fill a large GPU.
constexpr int kEnoughTiles = 768;

// Whether this is host memory and the GPU a discrete one. Only speed depends on the answer.
bool across_bus(const void* pointer) {
  cudaPointerAttributes memory{};
  int integrated = 0;
  return cudaPointerGetAttributes(&memory, pointer) == cudaSuccess && memory.type == cudaMemoryTypeHost &&
         cudaDeviceGetAttribute(&integrated, cudaDevAttrIntegrated, memory.device) == cudaSuccess &&
         integrated == 0;
}

bool crosses_bus_twice(const Job& job) {
  return across_bus(job.input.plane[0]) && across_bus(job.output.plane[0]);
}

// Unlike <<<>>> with cudaGetLastError, this cannot report an earlier call's failure as its own.
template <class... Arguments>
cudaError_t launch(void (*kernel)(Arguments...), dim3 blocks, unsigned threads, cudaStream_t stream,
                   Arguments... arguments) {
  void* pointers[] = {&arguments...};
  // Older toolkits have no overload that takes a function pointer.
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, dim3(threads), pointers, 0, stream);
}

// Offers a plain job to the direct kernel, one reader after another.
class DirectLaunch {
 public:
  DirectLaunch(const Job& job, cudaStream_t stream)
      : job_(job), stream_(stream), format_(info_of(job.input.format)), k_(yuv_to_rgb(job.colour)) {
    // Blue is to Cb as red is to Cr, so BGRA is RGBA with both pairs exchanged.
    if (job.output.format == PixelFormat::kBgra) {
      std::swap(format_.components[1], format_.components[2]);
      std::swap(k_.r_cr, k_.b_cb);
      std::swap(k_.g_cr, k_.g_cb);
      std::swap(k_.r_bias, k_.b_bias);
    }
  }

  template <class Reader>
  bool with(cudaError_t& result) const {
    const Reader reader(job_.input, format_);
    const OutputPlane output = plane_of(job_.output, 0);
    const Size size = job_.output.size;
    if (!reader.fits(format_) || size.width % Reader::kPixels != 0 || !output.aligned_to(4 * Reader::kPixels))
      return false;

    const GroupGrid grid(size.width / Reader::kPixels, size.height);
    unsigned blocks = (grid.count() + kGroupsPerBlock - 1) / kGroupsPerBlock;
    auto* kernel = convert_directly<Reader, false>;
    if (crosses_bus_twice(job_)) {
      kernel = convert_directly<Reader, true>;
      // Smaller groups need more blocks to keep as many bytes in flight.
      blocks = std::min(blocks, kBusBlocks * kVectorPixels / Reader::kPixels);
    }
    result = launch(kernel, blocks, kDirectThreads, stream_, grid, reader, output, k_);
    return true;
  }

 private:
  const Job& job_;
  cudaStream_t stream_;
  FormatInfo format_;
  YuvToRgb k_;
};

bool launch_directly(const Job& job, cudaStream_t stream, cudaError_t& result) {
  if (!is_plain(job) || info_of(job.input.format).model != ColourModel::kYuv) return false;
  if (job.output.format != PixelFormat::kRgba && job.output.format != PixelFormat::kBgra) return false;
  const DirectLaunch direct(job, stream);
  return direct.with<PackedReader>(result) || direct.with<SemiPlanarReader>(result) ||
         direct.with<PlanarReader<uint16_t>>(result) || direct.with<PlanarReader<uint32_t>>(result) ||
         direct.with<SinglePixelReader>(result);
}

template <class Source, class Sampler>
cudaError_t launch_tiles(const Job& job, const Plan& plan, cudaStream_t stream) {
  const Sampler sampler(plan);
  Tiling t{plan.output_size, plan.target, kTileWidthBits, kTileHeightBits, plan.transpose};
  const auto columns = [&] { return shift_rounding_up(t.output.width, t.width_bits); };
  const auto rows = [&] { return shift_rounding_up(t.output.height, t.height_bits); };
  // Height goes first, because long rows make the best stores. nv12 needs two rows of each field.
  const int least_height_bits = plan.keeps_fields ? 2 : 1;
  while (columns() * rows() < kEnoughTiles &&
         t.width_bits + t.height_bits + sampler.lane_bits() > kTileThreadBits) {
    --(t.height_bits > least_height_bits ? t.height_bits : t.width_bits);
  }
  dim3 blocks(columns(), rows());
  if (crosses_bus_twice(job)) blocks.y = std::min(rows(), std::max(kBusTiles / columns(), 1));
  return launch(convert_tiles<Source, Sampler>, blocks, kTileThreads, stream, t, Source(plan), sampler,
                TileWriter(job.output, plan));
}

template <class Source>
cudaError_t launch_tiles_from(const Job& job, const Plan& plan, cudaStream_t stream) {
  return plan.scaled ? launch_tiles<Source, ScaleSampler>(job, plan, stream)
                     : launch_tiles<Source, CopySampler>(job, plan, stream);
}

template <class Byte>
bool strides_fit(const BasicImage<Byte>& image) {
  return *std::max_element(image.stride, image.stride + info_of(image.format).plane_count) <= UINT32_MAX;
}

}  // namespace

cudaError_t convert(const Job& job, cudaStream_t stream) {
  if (!is_valid(job)) return cudaErrorInvalidValue;
  const bool addressable =
      strides_fit(job.input) && strides_fit(job.fields.previous) && strides_fit(job.output);
  if (!addressable) return cudaErrorInvalidValue;
  cudaError_t result = cudaSuccess;
  if (launch_directly(job, stream, result)) return result;
  const Plan plan = make_plan(job);
  return plan.deinterlace >= Deinterlace::kBob ? launch_tiles_from<FieldSource>(job, plan, stream)
                                               : launch_tiles_from<WholeSource>(job, plan, stream);
}

}  // namespace cuda
}  // namespace fc
