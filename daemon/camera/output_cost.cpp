#include "daemon/camera/output_cost.hpp"

#include <algorithm>

namespace fc {
namespace {

// Two plain conversions of 1080p60, or about a sixth of one x86 core.
constexpr double kSpareBytesASecond = 1.5e9;
constexpr double kTimesMoreOnACard = 4;
constexpr Rate kRateIfUnknown{60, 1};

// How much slower than a plain conversion the CPU is, for each byte. docs/performance.md lists the fast jobs.
double cpu_slowness(const OutputShape& shape, const Feed& feed) {
  const auto& [source, orientation, target] = shape.geometry;
  const bool scaled = source.width != target.width || source.height != target.height;
  const ColourModel to = info_of(shape.layout.format).model;
  const FormatInfo& from = info_of(feed.mode.layout.format);
  const bool whole_rows = feed.deinterlace == Deinterlace::kNone ||
                          (feed.deinterlace == Deinterlace::kWeave && from.chroma_shift_y == 0);
  const bool fast = from.model == ColourModel::kYuv && from.chroma_shift_x == 1 && whole_rows &&
                    !(scaled && orientation.transpose) &&
                    (to == ColourModel::kRgb || (scaled && to == ColourModel::kFloatRgb));
  return !fast ? 8 : scaled || !(orientation == Orientation()) ? 2 : 1;
}

}  // namespace

double cost_of(const OutputSpec& spec, const Feed& feed, const MemoryPlan& plan) {
  const auto bytes_of = [&](const OutputShape& shape) {
    const ImageLayout& input = feed.mode.layout;
    const Rect& read = shape.geometry.source;
    const double share = 1.0 * read.width / input.size.width * read.height / input.size.height;
    return share * static_cast<double>(input.bytes) + static_cast<double>(shape.layout.bytes);
  };
  const OutputShape shape = shape_output(spec, feed.mode);
  // However large the camera, there is room for its plain RGBA.
  double spare = std::max(kSpareBytesASecond / feed.mode.fps.value_or(kRateIfUnknown).fps() / feed.passes,
                          bytes_of(shape_output({}, feed.mode)));
  if (plan.gpu && !plan.gpu->info().integrated) spare *= kTimesMoreOnACard;
  return bytes_of(shape) * (plan.gpu || !spec.format ? 1 : cpu_slowness(shape, feed)) / spare;
}

}  // namespace fc
