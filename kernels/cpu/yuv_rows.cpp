// Gray, nv12 and i420 from YUV that is at most cropped. They only move bytes, and need no colour matrix.
#include <cstring>

#include "core/limits.hpp"
#include "kernels/cpu/back_ends.hpp"

namespace fc::cpu {
namespace {

class YuvRowWriter {
 public:
  YuvRowWriter(const Job& job, const Stages& stages)
      : job_(job), stages_(stages), format_(info_of(job.input.format)), width_(job.geometry.source.width) {}

  void write_gray(int y) const {
    write_luma(y);
    if (job_.colour.range == Range::kLimited) stages_.expand_range(luma_out(y), width_);
  }

  // These two write rows `y` and `y` + 1.
  void write_nv12(int y) const { write_with_pairs(y, chroma_out(1, y) + job_.geometry.target.x); }

  void write_i420(int y) const {
    uint8_t pairs[kMaxSide];
    write_with_pairs(y, pairs);
    for (int p = 1; p < 3; ++p)
      stages_.pick_luma(pairs, p - 1, width_ / 2, chroma_out(p, y) + job_.geometry.target.x / 2);
  }

 private:
  uint8_t* chroma_out(int plane, int y) const {
    return job_.output.plane[plane] + (job_.geometry.target.y + y) / 2 * job_.output.stride[plane];
  }

  void write_with_pairs(int y, uint8_t* chroma) const {
    if (format_.plane_count == 1) {
      stages_.split_packed(rows_in(0, y), format_.components[0].offset, width_,
                           {luma_out(y), luma_out(y + 1)}, chroma);
    } else {
      write_luma(y);
      write_luma(y + 1);
      if (format_.plane_count == 2) std::memcpy(chroma, row_in(1, y), width_);
      if (format_.plane_count == 3) stages_.mean_of_planes(rows_in(1, y), rows_in(2, y), width_, chroma);
    }
    const bool has_cr_first = format_.components[1].offset > format_.components[2].offset;
    if (has_cr_first) stages_.swap_pairs(chroma, width_);
  }

  // Row `y` of the crop in this component's plane, before the component's offset.
  const uint8_t* row_in(int component, int y) const {
    const Component part = format_.components[component];
    const Rect& source = job_.geometry.source;
    const int shift_x = component == 0 ? 0 : format_.chroma_shift_x;
    const int shift_y = component == 0 ? 0 : format_.chroma_shift_y;
    return job_.input.plane[part.plane] + ((source.y + y) >> shift_y) * job_.input.stride[part.plane] +
           (source.x >> shift_x) * part.step;
  }
  TwoRows<const uint8_t> rows_in(int component, int y) const {
    return {row_in(component, y), row_in(component, y + 1)};
  }

  uint8_t* luma_out(int y) const {
    const Rect& target = job_.geometry.target;
    return job_.output.plane[0] + (target.y + y) * job_.output.stride[0] + target.x;
  }

  void write_luma(int y) const {
    if (format_.plane_count == 1) {
      stages_.pick_luma(row_in(0, y), format_.components[0].offset, width_, luma_out(y));
    } else {
      std::memcpy(luma_out(y), row_in(0, y), width_);
    }
  }

  const Job& job_;
  const Stages& stages_;
  const FormatInfo& format_;
  const size_t width_;
};

bool is_even(const Rect& rect) { return (rect.x | rect.y | rect.width | rect.height) % 2 == 0; }

bool suits_nv12_rows(const Job& job, const Plan& plan) {
  const FormatInfo& format = info_of(job.input.format);
  const bool is_nv16 = format.plane_count == 2 && format.chroma_shift_y == 0;
  return plan.deinterlace == Deinterlace::kNone && format.chroma_shift_x == 1 && !is_nv16 &&
         is_even(job.geometry.source) && is_even(job.geometry.target);
}

}  // namespace

bool write_yuv_rows(const Job& job, const Stages& stages) {
  const Plan plan = make_plan(job);
  const bool is_reshaped = plan.scaled || plan.transpose || plan.x.mirror || plan.y.mirror;
  if (plan.input_model != ColourModel::kYuv || is_reshaped || plan.has_real_samples ||
      plan.deinterlace >= Deinterlace::kBob)
    return false;
  const YuvRowWriter writer(job, stages);
  if (plan.output_model == ColourModel::kGray) {
    for (int y = 0; y < plan.target.height; ++y) writer.write_gray(y);
    return true;
  }
  if (plan.output_model != ColourModel::kYuv || !suits_nv12_rows(job, plan)) return false;
  for (int y = 0; y < plan.target.height; y += 2) {
    if (job.output.format == PixelFormat::kNv12) {
      writer.write_nv12(y);
    } else {
      writer.write_i420(y);
    }
  }
  return true;
}

}  // namespace fc::cpu
