// Yields the lines of a strip of bytes in the input's components: deinterlaced, mirrored and scaled.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/limits.hpp"
#include "kernels/cpu/back_ends.hpp"

namespace fc::cpu {

class ByteReader {
 public:
  ByteReader(const Job& job, const Plan& plan, const Stages& stages)
      : info_(info_of(job.input.format)), plan_(plan), stages_(stages) {}

  // `begin` counts along the target.
  void start(int begin, int count) {
    count_ = count;
    const Taps one_end = column_taps(plan_, begin);
    const Taps other_end = column_taps(plan_, begin + count - 1);
    const int left = std::min(one_end.first, other_end.first);
    odd_start_ = left & info_.chroma_shift_x;
    find_spans(left - odd_start_, std::max(one_end.last, other_end.last));
    if (plan_.scaled) find_taps(begin, left - odd_start_);
  }

  // For a plan that blends nothing.
  void read(int line, Line<uint8_t>& out) {
    const int y = plan_.picks_nearest ? nearest_of(plan_.y, plan_.y_ties, line) : source_of(plan_.y, line);
    const uint8_t* rows[kMaxPlanes];
    for (int p = 0; p < info_.plane_count; ++p) rows[p] = row(spans_[p], y, deinterlaced_[0]);
    for (int c = 0; c < 3; ++c) {
      const auto [plane, offset, step] = info_.components[c];
      const int shift = plan_.input[c].shift_x;
      uint8_t* to = out.at[c];
      if (plan_.picks_nearest) {
        pick(rows[plane] + offset, taps_[c == 0 ? 0 : 1], count_, to);
        continue;
      }
      stages_.unpack(rows[plane] + offset, step, shift, count_ + odd_start_, to);
      if (odd_start_ != 0) std::memmove(to, to + 1, count_);
      if (plan_.x.mirror) reverse(to, count_);
    }
  }

  void read_scaled(int line, Line<float>& out) {
    const Taps taps = taps_of(plan_.y, line);
    for (int p = 0; p < info_.plane_count; ++p) {
      const Span& span = spans_[p];
      for (int y = taps.first; y <= taps.last; y += 2) {
        const bool pair = y < taps.last;
        const uint8_t* a = row(span, y, deinterlaced_[0]);
        const uint8_t* b = pair ? row(span, y + 1, deinterlaced_[1]) : a;
        stages_.blend_rows(a, weight_at(taps, y), b, pair ? weight_at(taps, y + 1) : 0, y != taps.first,
                           span.bytes, sums_ + span.buffered_at);
      }
    }
    for (int c = 0; c < 3; ++c) {
      const Component component = info_.components[c];
      if (c > 0 && info_.model == ColourModel::kGray) {
        std::fill_n(out.at[c], count_, 0.0F);
      } else {
        stages_.resample(sums_ + spans_[component.plane].buffered_at + component.offset,
                         taps_[c == 0 ? 0 : 1], count_, out.at[c]);
      }
    }
  }

 private:
  // One output pixel can average a whole row. Only as much of this as a strip covers is ever touched.
  static constexpr int kMaxRowBytes = 4 * kMaxSide;

  // The bytes of a plane's rows that the strip needs.
  struct Span {
    Channel<const uint8_t> now, before;
    int bytes, buffered_at;
  };

  static void pick(const uint8_t* samples, const StripTaps& taps, int count, uint8_t* __restrict out) {
    for (int i = 0; i < count; ++i) out[i] = samples[taps.first[i]];
  }

  // Eight bytes at a time: baseline x86-64 has no vector instruction for it.
  static void reverse(uint8_t* bytes, int count) {
    uint8_t* end = bytes + count;
    for (; end - bytes >= 16; bytes += 8, end -= 8) {
      uint64_t front = 0;
      uint64_t back = 0;
      std::memcpy(&front, bytes, 8);
      std::memcpy(&back, end - 8, 8);
      front = __builtin_bswap64(front);
      back = __builtin_bswap64(back);
      std::memcpy(bytes, &back, 8);
      std::memcpy(end - 8, &front, 8);
    }
    std::reverse(bytes, end);
  }

  // `left` starts a group of pixels that share chroma.
  void find_spans(int left, int right) {
    for (int c = 0; c < 3; ++c) {
      const auto [plane, offset, step] = info_.components[c];
      const int skipped = (left >> plan_.input[c].shift_x) * step;
      Span& span = spans_[plane];
      span = {plan_.input[c], plan_.previous[c],
              static_cast<int>(row_bytes(info_.format, plane, right + 1 - left)), 0};
      span.now.base += skipped - offset;
      span.before.base += skipped - offset;
    }
    for (int p = 1; p < info_.plane_count; ++p) {
      spans_[p].buffered_at = spans_[p - 1].buffered_at + spans_[p - 1].bytes;
    }
  }

  void find_taps(int begin, int left) {
    taps_[0].body = taps_[1].body = 0;
    for (int i = 0; i < count_; ++i) {
      const Taps full = column_taps(plan_, begin + i);
      for (int c = 0; c < 2; ++c) {
        const int shift = plan_.input[c].shift_x;
        taps_[c].step = plan_.input[c].step;
        set_taps(taps_[c], i, shift == 0 ? full : halved(full), left >> shift);
      }
    }
  }

  ColumnRows rows_around(const Channel<const uint8_t>& plane, int y) const {
    return {channel_row(plan_, plane, row_above(y)), channel_row(plan_, plane, y),
            channel_row(plan_, plane, row_below(y, plan_.input_size.height))};
  }

  const uint8_t* row(const Span& span, int y, uint8_t* buffer) const {
    if (!is_interpolated(plan_, y)) return channel_row(plan_, span.now, y);
    uint8_t* out = buffer + span.buffered_at;
    const ColumnRows now = rows_around(span.now, y);
    if (plan_.deinterlace == Deinterlace::kBob) {
      stages_.bob(now.above, now.below, span.bytes, out);
    } else {
      stages_.adapt(now, rows_around(span.before, y), span.bytes, out);
    }
    return out;
  }

  const FormatInfo& info_;
  const Plan& plan_;
  const Stages& stages_;
  int count_ = 0, odd_start_ = 0;
  Span spans_[kMaxPlanes] = {};
  StripTaps taps_[2];  // of the first component, and of the other two
  alignas(64) uint8_t deinterlaced_[2][kMaxRowBytes];
  alignas(64) float sums_[kMaxRowBytes];
};

}  // namespace fc::cpu
