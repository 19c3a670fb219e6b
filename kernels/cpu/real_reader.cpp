#include "kernels/cpu/real_reader.hpp"

#include <algorithm>

namespace fc::cpu {

void RealReader::start(int begin, int count) {
  count_ = count;
  const Taps one_end = column_taps(plan_, begin), other_end = column_taps(plan_, begin + count - 1);
  left_ = std::min(one_end.first, other_end.first) & ~1;
  width_ = std::max(one_end.last, other_end.last) + 1 - left_;
  taps_.step = 1;
  taps_.body = 0;
  for (int i = 0; i < count; ++i) set_taps(taps_, i, column_taps(plan_, begin + i), left_);
}

void RealReader::read(int line, Line<float>& out) {
  const Taps rows = row_taps(plan_, line);
  const bool is_colour = plan_.input_model == ColourModel::kYuv || plan_.input_model == ColourModel::kRgb;
  const bool keeps_columns = plan_.x.length == plan_.x.scaled && !plan_.x.mirror;
  for (int c = 0; c < (is_colour ? 3 : 1); ++c) {
    const float* pixels = sum_pixels(c, rows);
    if (keeps_columns) {
      std::copy_n(pixels + taps_.first[0], count_, out.at[c]);
    } else {
      stages_.resample(pixels, taps_, count_, out.at[c]);
    }
  }
}

// Gives the component for each of the strip's columns in the input.
const float* RealReader::sum_pixels(int c, const Taps& rows) {
  if (plan_.input[c].shift_x == 0) {
    sum_samples(c, rows, left_, width_, pixels_);
    return pixels_;
  }
  const int first = left_ / 2, count = shift_rounding_up(width_, 1);
  const int before = first > 0 ? 1 : 0;
  const int after = 2 * (first + count) < plan_.input_size.width ? 1 : 0;
  float* own = chroma_ + 1;
  sum_samples(c, rows, first - before, before + count + after, own - before);
  // At the picture's edge a sample is its own neighbour.
  if (before == 0) own[-1] = own[0];
  if (after == 0) own[count] = own[count - 1];
  stages_.spread_chroma(own, plan_.chroma == ChromaSiting::kCentre, count, pixels_);
  return pixels_;
}

void RealReader::sum_samples(int c, const Taps& rows, int first, int count, float* sums) {
  for (int y = rows.first; y <= rows.last; ++y) {
    const float weight = weight_at(rows, y);
    const Between between = rows_between(plan_, c, y);
    read_row(c, between.own, first, count);
    stages_.add_samples(samples_, weight * (1 - between.share), y != rows.first, count, sums);
    if (between.share == 0) continue;
    read_row(c, between.other, first, count);
    stages_.add_samples(samples_, weight * between.share, true, count, sums);
  }
}

void RealReader::read_row(int c, int y, int first, int count) {
  if (is_interpolated(plan_, y)) {
    for (int i = 0; i < count; ++i) samples_[i] = static_cast<uint16_t>(unpacked_at(plan_, c, first + i, y));
    return;
  }
  const Channel<const uint8_t>& channel = plan_.input[c];
  stages_.read_samples({plan_.unpacking, channel_row(plan_, channel, y), c, channel.step}, first, count,
                       samples_);
}

}  // namespace fc::cpu
