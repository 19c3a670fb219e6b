// Walks a job's rows for the vector back end of this architecture.
#if defined(__x86_64__) || defined(__aarch64__)

#include <algorithm>
#include <cstring>

#include "kernels/cpu/back_ends.hpp"
#include "kernels/cpu/vector_rows.hpp"

namespace fc::cpu {
namespace vector {
namespace {

constexpr int kPrefetchPixels = 1024;
constexpr int kPrefetchRows = 8;

// A mirrored or turned picture is converted a tile at a time, and copied from there in the output's order.
constexpr int kTileWidth = 256, kTileHeight = 16;
constexpr int kLineBytes = 64;
constexpr int kTileStride = kTileWidth * 4 + kLineBytes;  // which spreads a column over the cache's sets

// Rows to be written. They run upwards if `stride` is negative.
struct Destination {
  uint8_t* first;
  ptrdiff_t stride;
  bool is_tile;
};

Destination destination(uint8_t* top, ptrdiff_t stride, int height, bool upwards, bool is_tile) {
  if (upwards) return {top + (height - 1) * stride, -stride, is_tile};
  return {top, stride, is_tile};
}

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

  // One core gets more from memory when it works in two distant places. So packed rows are taken from both
  // halves of `area` at once.
  void convert(const Rect& area, const Destination& out) const {
    int y = 0;
    if (native::kTakesTwoPackedRows && info_.plane_count == 1) {
      const int half = area.height / 2;
      for (; y < half; ++y) convert_rows(area, y, half, out);
      y += half;
    }
    for (; y < area.height; ++y) {
      const bool share_chroma = info_.chroma_shift_y == 1 && (area.y + y) % 2 == 0 && y + 1 < area.height;
      convert_rows(area, y, share_chroma ? 1 : 0, out);
      if (share_chroma) ++y;
    }
  }

 private:
  const uint8_t* row(int plane, int y) const { return image_.plane[plane] + y * image_.stride[plane]; }
  const uint8_t* chroma_row(Component c, int y) const { return row(c.plane, y >> info_.chroma_shift_y); }

  // For row `index` of `height`.
  Ahead ahead_of(int index, int height, const Destination& out) const {
    const auto luma = static_cast<ptrdiff_t>(image_.stride[0]);
    const auto chroma = static_cast<ptrdiff_t>(image_.stride[cb_.plane]);
    if (out.is_tile) {
      return {
          {kTileHeight * luma, kTileHeight * luma}, (kTileHeight >> info_.chroma_shift_y) * chroma, {0, 0}};
    }
    if (info_.chroma_shift_y == 0) {
      const ptrdiff_t pixels = info_.plane_count == 1 ? kPrefetchPixels / 2 : kPrefetchPixels;
      const ptrdiff_t in = pixels * info_.components[0].step, to = pixels * layout_.pixel_bytes;
      return {{in, in}, chroma, {to, to}};
    }
    // Rows that share chroma are neighbours, but what they fetch need not be: each walks straight through
    // one half of the next group of rows. Rows beyond the last group may be another thread's.
    const int within = index % kPrefetchRows;
    const bool last_group = index - within + kPrefetchRows >= height;
    const int upper = last_group ? 2 : kPrefetchRows - within / 2;
    const int lower = last_group ? 2 : upper + kPrefetchRows / 2 - 1;
    return {{upper * luma, lower * luma}, chroma, {upper * out.stride, lower * out.stride}};
  }

  // Row `index` of `area`, and the one `apart` below it unless that is 0.
  void convert_rows(const Rect& area, int index, int apart, const Destination& out) const {
    const int x = area.x, end = x + area.width, first = x + x % 2;
    const int width = end - first < kBlockPixels ? 0 : (end - first) & ~1;
    const int pixel_bytes = layout_.pixel_bytes, count = apart == 0 ? 1 : 2;
    const int y[] = {area.y + index, area.y + index + apart};
    uint8_t* const to[] = {out.first + index * out.stride, out.first + (index + apart) * out.stride};
    if (width > 0) {
      const int luma_at = first * info_.components[0].step, out_at = (first - x) * pixel_bytes;
      native::convert_rows(layout_, {width,
                                     count,
                                     {row(0, y[0]) + luma_at, row(0, y[1]) + luma_at},
                                     chroma_row(cb_, y[0]) + first / 2 * cb_.step,
                                     chroma_row(cr_, y[0]) + first / 2 * cr_.step,
                                     {to[0] + out_at, to[1] + out_at},
                                     ahead_of(index, area.height, out)});
    }
    for (int r = 0; r < count; ++r) {
      if (first > x) convert_pixel(x, y[r], to[r]);
      for (int at = first + width; at < end; ++at) convert_pixel(at, y[r], to[r] + (at - x) * pixel_bytes);
    }
  }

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

// Copies `count` pixels that lie `kStep` bytes apart. Reads one byte beyond a pixel of three.
template <int kPixelBytes, int kStep>
void gather(const uint8_t* from, ptrdiff_t count, uint8_t* __restrict out) {
  const ptrdiff_t words = kPixelBytes == 4 ? count : count - 1;
  for (ptrdiff_t i = 0; i < words; ++i) std::memcpy(out + i * kPixelBytes, from + i * kStep, 4);
  if (words < count) std::memcpy(out + words * kPixelBytes, from + words * kStep, kPixelBytes);
}

// For a job that is transposed, or mirrored in x. Tiles go down the input, so that a transposed tile
// continues the output's rows where the one before it stopped.
template <int kPixelBytes>
void convert_in_tiles(const Job& job) {
  const Source source(job);
  const Rect& from = job.geometry.source;
  const Orientation turn = job.geometry.orientation;
  const auto stride = static_cast<ptrdiff_t>(job.output.stride[0]);
  const int rows_to_next_tile = turn.mirror_y ? -kTileHeight : kTileHeight;
  const ptrdiff_t bytes_for_each_row = turn.transpose ? kPixelBytes : stride;
  const ptrdiff_t to_next_tile = rows_to_next_tile * bytes_for_each_row;
  uint8_t* const corner = target_row(job, 0, 0);
  alignas(kLineBytes) uint8_t tile[kTileHeight * kTileStride];
  for (int x = 0; x < from.width; x += kTileWidth) {
    const int width = std::min(kTileWidth, from.width - x);
    const int i = turn.mirror_x ? from.width - x - width : x;
    for (int y = 0; y < from.height; y += kTileHeight) {
      const int height = std::min(kTileHeight, from.height - y);
      const int j = turn.mirror_y ? from.height - y - height : y;
      source.convert({from.x + x, from.y + y, width, height},
                     destination(tile, kTileStride, height, turn.mirror_y, true));
      if (turn.transpose) {
        for (int n = 0; n < width; ++n) {
          uint8_t* out = corner + (i + n) * stride + j * kPixelBytes;
          __builtin_prefetch(out + to_next_tile + (turn.mirror_y ? 0 : kTileHeight * kPixelBytes - 1), 0, 2);
          gather<kPixelBytes, kTileStride>(tile + (turn.mirror_x ? width - 1 - n : n) * kPixelBytes, height,
                                           out);
        }
      } else {
        for (int n = 0; n < height; ++n) {
          uint8_t* out = corner + (j + n) * stride + i * kPixelBytes;
          for (int at = 0; at < width * kPixelBytes; at += kLineBytes)
            __builtin_prefetch(out + to_next_tile + at, 0, 2);
          gather<kPixelBytes, -kPixelBytes>(tile + n * kTileStride + (width - 1) * kPixelBytes, width, out);
        }
      }
    }
  }
}

void convert_unscaled(const Job& job) {
  const Orientation turn = job.geometry.orientation;
  if (turn.transpose || turn.mirror_x) {
    const bool alpha = info_of(job.output.format).components[0].step == 4;
    return alpha ? convert_in_tiles<4>(job) : convert_in_tiles<3>(job);
  }
  const Rect& from = job.geometry.source;
  const auto stride = static_cast<ptrdiff_t>(job.output.stride[0]);
  Source(job).convert(from, destination(target_row(job, 0, 0), stride, from.height, turn.mirror_y, false));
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

  void run(Checkpoint* checkpoint) {
    const int width = plan_.x.scaled;
    const int by_input = (kInputPixels - kMaxTaps) * width / plan_.x.length / kGroupPixels;
    const int strip = std::min(by_input, kMaxQuads / columns_.quads) * kGroupPixels;
    for (int x = 0; x < width; x += strip) {
      start_strip(std::min(x, width - kGroupPixels), std::min(x + strip, width));
      // The input is always read downwards.
      for (int y = 0; y < plan_.y.scaled; ++y) {
        reach(checkpoint);
        scale_row(plan_.y.mirror ? plan_.y.scaled - 1 - y : y);
      }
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
    columns_.floats = plan_.output_sample.type == SampleType::kFloat;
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

bool write_target_directly(const Job& job, Checkpoint* checkpoint) {
  const Plan plan = make_plan(job);
  const Channel<const uint8_t>& chroma = plan.input[1];
  const bool as_progressive = plan.deinterlace == Deinterlace::kNone ||
                              (plan.deinterlace == Deinterlace::kWeave && chroma.shift_y == 0);
  if (plan.input_model != ColourModel::kYuv || chroma.shift_x != 1 || !as_progressive) return false;
  if (plan.has_real_samples || plan.picks_nearest) return false;
  const bool bytes = plan.output_model == ColourModel::kRgb;
  if (!plan.scaled && bytes) {
    vector::convert_unscaled(job);
    return true;
  }
  const bool rgb = bytes || plan.output_model == ColourModel::kFloatRgb;
  const bool scaled_upright = plan.scaled && !plan.transpose;
  if (rgb && scaled_upright && vector::suits_scaler(plan)) {
    vector::Scaler(job, plan).run(checkpoint);
    return true;
  }
  return false;
}

}  // namespace fc::cpu

#endif
