// Walks a job's rows for the vector back end of this architecture.
#if defined(__x86_64__) || defined(__aarch64__)

#include <algorithm>

#include "kernels/cpu/back_ends.hpp"
#include "kernels/cpu/vector_rows.hpp"

namespace fc::cpu {
namespace vector {
namespace {

constexpr size_t kPrefetchPixels = 1024;

// A job's input, with its chroma in the order of the output's channels.
class Source {
 public:
  explicit Source(const Job& job) : image_(job.input), info_(info_of(job.input.format)) {
    const bool blue_first = info_of(job.output.format).components[0].offset != 0;
    cb_ = info_.components[blue_first ? 2 : 1];
    cr_ = info_.components[blue_first ? 1 : 2];
    YuvToRgb k = yuv_to_rgb(job.colour);
    if (blue_first) {
      std::swap(k.r_cr, k.b_cb);
      std::swap(k.g_cb, k.g_cr);
      std::swap(k.r_bias, k.b_bias);
    }
    layout_ = {info_.plane_count,
               info_.components[0].offset,
               cb_.offset,
               cr_.offset,
               k,
               info_of(job.output.format).components[0].step};
  }

  const YuvLayout& layout() const { return layout_; }

  // `x` is even.
  WeightedRow weighted(int x, int y, int16_t weight) const {
    return {row(0, y) + x * info_.components[0].step, chroma_row(cb_, y) + x / 2 * cb_.step,
            chroma_row(cr_, y) + x / 2 * cr_.step, weight};
  }

  bool shares_chroma_with_next(int y) const { return info_.chroma_shift_y == 1 && y % 2 == 0; }

  // Columns `x` to `end` of row `y`, and of the next if `count` is 2.
  void convert(int x, int end, int y, int count, uint8_t* out, size_t out_stride) const {
    const int first = x + x % 2;
    const int width = end - first < kBlockPixels ? 0 : (end - first) & ~1;
    const int pixel_bytes = layout_.pixel_bytes;
    if (width > 0) {
      const int luma_step = info_.components[0].step;
      const size_t stride = image_.stride[0];
      const uint8_t* luma = row(0, y) + first * luma_step;
      uint8_t* to = out + (first - x) * pixel_bytes;
      const bool two = count == 2;
      native::convert_rows(layout_, {width,
                                     count,
                                     {luma, two ? luma + stride : luma},
                                     chroma_row(cb_, y) + first / 2 * cb_.step,
                                     chroma_row(cr_, y) + first / 2 * cr_.step,
                                     {to, two ? to + out_stride : to},
                                     two ? 2 * stride : kPrefetchPixels * luma_step,
                                     image_.stride[cb_.plane],
                                     two ? 2 * out_stride : kPrefetchPixels * pixel_bytes});
    }
    for (int r = 0; r < count; ++r) {
      uint8_t* to = out + r * out_stride;
      if (first > x) convert_pixel(x, y + r, to);
      for (int at = first + width; at < end; ++at) convert_pixel(at, y + r, to + (at - x) * pixel_bytes);
    }
  }

 private:
  const uint8_t* row(int plane, int y) const { return image_.plane[plane] + y * image_.stride[plane]; }
  const uint8_t* chroma_row(Component c, int y) const { return row(c.plane, y >> info_.chroma_shift_y); }

  void convert_pixel(int x, int y, uint8_t* out) const {
    const auto chroma = [&](Component c) { return chroma_row(c, y)[c.offset + x / 2 * c.step]; };
    const Rgb rgb = to_rgb(
        {row(0, y)[layout_.y_offset + x * info_.components[0].step], chroma(cb_), chroma(cr_)}, layout_.k);
    out[0] = clamp_to_byte(rgb.r);
    out[1] = clamp_to_byte(rgb.g);
    out[2] = clamp_to_byte(rgb.b);
    if (layout_.pixel_bytes == 4) out[3] = 255;
  }

  ConstImage image_;
  FormatInfo info_;
  Component cb_{}, cr_{};
  YuvLayout layout_{};
};

uint8_t* target_row(const Job& job, int plane, int y) {
  const Rect& target = job.geometry.target;
  return job.output.plane[plane] + (target.y + y) * job.output.stride[plane] +
         target.x * info_of(job.output.format).components[0].step;
}

void convert_unscaled(const Job& job) {
  const Source source(job);
  const Rect& from = job.geometry.source;
  for (int y = 0; y < from.height;) {
    const int count = y + 1 < from.height && source.shares_chroma_with_next(from.y + y) ? 2 : 1;
    source.convert(from.x, from.x + from.width, from.y + y, count, target_row(job, 0, y),
                   job.output.stride[0]);
    y += count;
  }
}

// Each tap adds a rounding error. Up to this reduction, their total stays below one 8-bit step.
constexpr int kMaxReduction = 16;
constexpr int kMaxTaps = kMaxReduction + 1;

// Rounds the running total, so that the weights add up exactly.
void fixed_weights(const Taps& taps, int16_t* weights) {
  int given = 0;
  for (int t = 0; t < taps.last - taps.first; ++t) {
    const int total = static_cast<int>((taps.head + t * taps.body) * (2 << kWeightBits) + 1) / 2;
    weights[t] = total - given;
    given = total;
  }
  weights[taps.last - taps.first] = (1 << kWeightBits) - given;
}

// Works on a strip of columns at a time, so that any width fits in 50 KiB of stack.
class Scaler {
 public:
  Scaler(const Job& job, const Plan& plan) : job_(job), plan_(plan), source_(job) {
    columns_.groups = groups_;
    columns_.weights = weights_;
    for (int x = 0; x < plan.x.scaled; ++x) {
      const Taps taps = taps_of(plan.x, x);
      columns_.quads = std::max(columns_.quads, (taps.last - (taps.first & ~1)) / 4 + 1);
    }
    find_order();
    find_colours();
  }

  void run() {
    const int width = plan_.x.scaled;
    const int by_input = (kInputPixels - kMaxTaps) * width / plan_.x.length / kGroupPixels;
    const int strip = std::min(by_input, kMaxQuads / columns_.quads) * kGroupPixels;
    for (int x = 0; x < width; x += strip) {
      start_strip(std::min(x, width - kGroupPixels), std::min(x + strip, width));
      // The input is always read downwards.
      for (int y = 0; y < plan_.y.scaled; ++y) scale_row(plan_.y.mirror ? plan_.y.scaled - 1 - y : y);
    }
  }

 private:
  static constexpr int kInputPixels = 4096, kMaxQuads = 240;

  void find_order() {
    const YuvLayout& layout = source_.layout();
    const bool packed = layout.plane_count == 1;
    const int y = layout.y_offset;
    const int cb = packed ? layout.cb_offset : 1 + 2 * layout.cb_offset;
    const int cr = packed ? layout.cr_offset : 4 - cb;
    const int sums[8] = {y, y + 2, y + 4, y + 6, cb, cb + 4, cr, cr + 4};
    for (int i = 0; i < 16; ++i) columns_.order[i] = sums[i / 2] * 2 + i % 2;
  }

  void find_colours() {
    const YuvToRgb& k = source_.layout().k;
    constexpr float kUnit = 1.0F / (1 << kFractionBits), kGain = kUnit / (1 << kTotalBits);
    columns_.y = k.y * kGain;
    columns_.r_cr = k.r_cr * kGain;
    columns_.g_cb = k.g_cb * kGain;
    columns_.g_cr = k.g_cr * kGain;
    columns_.b_cb = k.b_cb * kGain;
    columns_.grey = (k.r_bias + 128 * (k.y + k.r_cr) - to_fixed(0.5)) * kUnit;
    columns_.floats = plan_.output_model == ColourModel::kFloatRgb;
    columns_.step = plan_.output[0].step;
    std::copy_n(plan_.gain, 3, columns_.gain);
    std::copy_n(plan_.shift, 3, columns_.shift);
  }

  void start_strip(int x, int end) {
    const Taps one_end = taps_of(plan_.x, x), other_end = taps_of(plan_.x, end - 1);
    const int right = std::max((std::max(one_end.last, other_end.last) | 1) + 1, kBlockPixels);
    left_ = std::min(std::min(one_end.first, other_end.first) & ~1, right - kBlockPixels);
    width_ = right - left_;
    for (columns_.group_count = 0; x < end; x += kGroupPixels) {
      QuadWeights* weights = weights_ + columns_.group_count * columns_.quads;
      ColumnGroup& group = groups_[columns_.group_count++];
      group.x = std::min(x, end - kGroupPixels);  // the last group overlaps the one before it
      for (int i = 0; i < kGroupPixels; ++i) {
        const Taps taps = taps_of(plan_.x, group.x + i);
        group.first[i] = ((taps.first & ~1) - left_) * 2;
        int16_t luma[kMaxTaps + 4] = {};
        fixed_weights(taps, luma + taps.first % 2);
        for (int quad = 0; quad < columns_.quads; ++quad) {
          int16_t* run = weights[quad].of[i % 4][i / 4];
          std::copy_n(luma + quad * 4, 4, run);
          run[4] = run[6] = run[0] + run[1];
          run[5] = run[7] = run[2] + run[3];
        }
      }
    }
  }

  void scale_row(int y) {
    const Taps taps = taps_of(plan_.y, y);
    const int count = taps.last - taps.first + 1;
    int16_t weights[kMaxTaps];
    WeightedRow rows[kMaxTaps];
    fixed_weights(taps, weights);
    for (int t = 0; t < count; ++t) rows[t] = source_.weighted(left_, taps.first + t, weights[t]);
    const Channel<const uint8_t>&luma = plan_.input[0], &chroma = plan_.input[1];
    native::weigh_rows({source_.layout().plane_count, width_, count, rows, count * luma.stride,
                        shift_rounding_up(count, chroma.shift_y) * chroma.stride},
                       sums_);
    uint8_t* out[kMaxPlanes] = {};
    for (int p = 0; p < (columns_.floats ? 3 : 1); ++p) out[p] = target_row(job_, p, y);
    native::weigh_columns(columns_, sums_, out);
  }

  // Taps of weight 0 read a little past a strip's pixels.
  alignas(64) int16_t sums_[(kInputPixels + kMaxTaps + 4) * 2] = {};
  QuadWeights weights_[kMaxQuads];
  ColumnGroup groups_[kMaxQuads];
  const Job& job_;
  const Plan& plan_;
  Source source_;
  Columns columns_{};
  int left_ = 0, width_ = 0;  // of the strip in the input, both even
};

bool suits_scaler(const Plan& plan) {
  // Whole pairs are read, and an odd width ends in half of one.
  const int paired_width = plan.input_size.width & ~1;
  return paired_width >= std::max(plan.x.start + plan.x.length, kBlockPixels) &&
         plan.x.scaled >= kGroupPixels && plan.x.length <= plan.x.scaled * kMaxReduction &&
         plan.y.length <= plan.y.scaled * kMaxReduction;
}

}  // namespace
}  // namespace vector

bool write_target_directly(const Job& job) {
  const Plan plan = make_plan(job);
  const Channel<const uint8_t>& chroma = plan.input[1];
  const bool as_progressive = plan.deinterlace == Deinterlace::kNone ||
                              (plan.deinterlace == Deinterlace::kWeave && chroma.shift_y == 0);
  if (plan.input_model != ColourModel::kYuv || chroma.shift_x != 1 || !as_progressive || plan.transpose)
    return false;
  const bool bytes = plan.output_model == ColourModel::kRgb;
  if (!plan.scaled && bytes && !plan.x.mirror && !plan.y.mirror) {
    vector::convert_unscaled(job);
    return true;
  }
  if (plan.scaled && (bytes || plan.output_model == ColourModel::kFloatRgb) && vector::suits_scaler(plan)) {
    vector::Scaler(job, plan).run();
    return true;
  }
  return false;
}

}  // namespace fc::cpu

#endif
