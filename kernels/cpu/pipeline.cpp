// Any job, a line of a strip at a time. back_ends.hpp has the outline.
#include <algorithm>
#include <cstring>

#include "core/limits.hpp"
#include "kernels/cpu/back_ends.hpp"

namespace fc::cpu {
namespace {

// A transposed line touches a cache line a pixel. Those must still be cached when the next line comes.
constexpr int kTransposedStripPixels = 128;

// One output pixel can average a whole row. Only as much of this as a strip covers is ever touched.
constexpr int kMaxRowBytes = 3 * kMaxSide;

// Yields the lines of a strip in the input's components: deinterlaced, mirrored and scaled.
class StripReader {
 public:
  StripReader(const Job& job, const Plan& plan, const Stages& stages)
      : info_(info_of(job.input.format)), plan_(plan), stages_(stages) {}

  // `begin` counts along the target.
  void start(int begin, int count) {
    count_ = count;
    const Taps one_end = taps_of(plan_.x, begin);
    const Taps other_end = taps_of(plan_.x, begin + count - 1);
    const int left = std::min(one_end.first, other_end.first);
    odd_start_ = left & info_.chroma_shift_x;
    find_spans(left - odd_start_, std::max(one_end.last, other_end.last));
    if (plan_.scaled) find_taps(begin, left - odd_start_);
  }

  void read(int line, Line<uint8_t>& out) {
    const int y = source_of(plan_.y, line);
    const uint8_t* rows[kMaxPlanes];
    for (int p = 0; p < info_.plane_count; ++p) rows[p] = row(spans_[p], y, deinterlaced_[0]);
    for (int c = 0; c < 3; ++c) {
      const auto [plane, offset, step] = info_.components[c];
      const int shift = plan_.input[c].shift_x;
      uint8_t* to = out.at[c];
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
  // The bytes of a plane's rows that the strip needs.
  struct Span {
    Channel<const uint8_t> now, before;
    int bytes, buffered_at;
  };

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
      const Taps full = taps_of(plan_.x, begin + i);
      for (int c = 0; c < 2; ++c) {
        const int shift = plan_.input[c].shift_x;
        const Taps taps = shift == 0 ? full : halved(full);
        StripTaps& strip = taps_[c];
        strip.step = plan_.input[c].step;
        strip.first[i] = (taps.first - (left >> shift)) * strip.step;
        strip.last[i] = (taps.last - (left >> shift)) * strip.step;
        strip.head[i] = taps.head;
        strip.tail[i] = taps.tail;
        if (taps.last - taps.first > 1) strip.body = taps.body;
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

// Stores lines of finished components, along the output's rows or down its columns.
class LineWriter {
 public:
  LineWriter(const Job& job, const Plan& plan, const Stages& stages, bool down)
      : info_(info_of(job.output.format)), output_(job.output), plan_(plan), stages_(stages), down_(down) {}

  void write(int x, int y, int count, const Line<uint8_t>& line) {
    const int step = info_.components[0].step;
    if (info_.model == ColourModel::kRgb) {
      const uint8_t* in_order[3];
      for (int c = 0; c < 3; ++c) in_order[info_.components[c].offset] = line.at[c];
      store(0, x, y, step, count,
            [&](uint8_t* out) { stages_.pack(in_order[0], in_order[1], in_order[2], step, count, out); });
      return;
    }
    store(0, x, y, 1, count, [&](uint8_t* out) { std::memcpy(out, line.at[0], count); });
  }

  // For nv12: the chroma of two lines. `x` and `y` count its samples.
  void write_chroma(int x, int y, int count, const Line<uint8_t>& one, const Line<uint8_t>& other) {
    store(1, x, y, 2, count / 2, [&](uint8_t* out) { stages_.pack_chroma(one, other, count / 2, out); });
  }

  void write(int x, int y, int count, const Line<float>& line) {
    for (int c = 0; c < 3; ++c) {
      const Component component = info_.components[c];
      store(component.plane, x, y, component.step, count, [&](uint8_t* out) {
        if (plan_.output_sample == kFloat32) {
          stages_.store_floats(line.at[c], plan_.gain[c], plan_.shift[c], count,
                               reinterpret_cast<float*>(out));
        } else {
          stages_.store_halves(line.at[c], plan_.gain[c], plan_.shift[c], count,
                               reinterpret_cast<uint16_t*>(out));
        }
      });
    }
  }

 private:
  template <class Fill>
  void store(int plane, int x, int y, int step, int count, const Fill& fill) {
    const size_t stride = output_.stride[plane];
    uint8_t* out = output_.plane[plane] + y * stride + x * step;
    fill(down_ ? column_ : out);
    if (down_) scatter(step, count, out, stride);
  }

  template <int kStep>
  void scatter_by(int count, uint8_t* out, size_t stride) const {
    for (int i = 0; i < count; ++i) std::memcpy(out + i * stride, column_ + i * kStep, kStep);
  }

  void scatter(int step, int count, uint8_t* out, size_t stride) const {
    if (step == 1) return scatter_by<1>(count, out, stride);
    if (step == 2) return scatter_by<2>(count, out, stride);
    if (step == 3) return scatter_by<3>(count, out, stride);
    scatter_by<4>(count, out, stride);
  }

  const FormatInfo& info_;
  const Image& output_;
  const Plan& plan_;
  const Stages& stages_;
  bool down_;
  alignas(64) uint8_t column_[4 * kTransposedStripPixels];
};

// Writes the first rows of `area` as any others, and copies them to the rest.
void write_padding(const Job& job, const Plan& plan, const Stages& stages, Rect area,
                   Checkpoint* checkpoint) {
  if (area.width == 0 || area.height == 0) return;
  Line<uint8_t> bytes;
  Line<float> floats;
  for (int c = 0; c < 3; ++c) std::memset(bytes.at[c], plan.pad[c], kStripPixels);
  stages.widen(bytes, 3, kStripPixels, floats);

  const FormatInfo& info = info_of(job.output.format);
  LineWriter writer(job, plan, stages, false);
  for (int y = area.y; y <= area.y + info.chroma_shift_y; ++y) {
    for (int done = 0; done < area.width; done += kStripPixels) {
      const int count = std::min(kStripPixels, area.width - done);
      if (info.model == ColourModel::kFloatRgb) {
        writer.write(area.x + done, y, count, floats);
      } else {
        writer.write(area.x + done, y, count, bytes);
      }
      if (info.model == ColourModel::kYuv && y == area.y)
        writer.write_chroma((area.x + done) / 2, y / 2, count, bytes, bytes);
    }
  }
  for (int p = 0; p < info.plane_count; ++p) {
    const size_t stride = job.output.stride[p];
    const size_t length = row_bytes(info.format, p, area.width);
    uint8_t* first =
        job.output.plane[p] + row_count(info.format, p, area.y) * stride + row_bytes(info.format, p, area.x);
    for (int y = row_count(info.format, p, area.height) - 1; y > 0; --y) {
      reach(checkpoint);
      std::memcpy(first + y * stride, first, length);
    }
  }
}

bool changes_nothing(const FixedMap& map) {
  for (int r = 0; r < 3; ++r) {
    for (int c = 0; c < 3; ++c) {
      if (map.gain[r][c] != to_fixed(r == c ? 1 : 0)) return false;
    }
    if (map.bias[r] != to_fixed(0.5)) return false;
  }
  return true;
}

// The last lines that were finished, each at its place in the output modulo their number.
using RecentLines = Line<uint8_t>[4];

// Writes the chroma that the line at (x, y) of an nv12 output completes, if any.
void complete_chroma(LineWriter& writer, const Plan& plan, int x, int y, int count,
                     const RecentLines& lines) {
  const int place = plan.transpose ? x : y;
  const int row = plan.keeps_fields ? place / 4 * 2 + place % 2 : place / 2;
  const int interlaced_end = plan.keeps_fields ? plan.target.y + plan.target.height : 0;
  const RowPair pair = rows_sharing_chroma(row, plan.target.y, interlaced_end);
  if (pair.lower != place) return;
  writer.write_chroma(plan.transpose ? row : x / 2, plan.transpose ? y / 2 : row, count,
                      lines[pair.upper % 4], lines[place % 4]);
}

void write_target(const Job& job, const Plan& plan, const Stages& stages, Checkpoint* checkpoint) {
  StripReader reader(job, plan, stages);
  LineWriter writer(job, plan, stages, plan.transpose);
  Line<uint8_t> samples;
  RecentLines bytes;
  Line<float> averages, floats;
  const int rows = plan.output_model == ColourModel::kGray ? 1 : 3;
  const bool float_output = plan.output_sample.type == SampleType::kFloat;
  const bool copies = changes_nothing(plan.fixed);
  // Two short of a Line, which leaves room for a crop that starts inside a pair and keeps nv12 even.
  const int odd_crop_room = !plan.scaled && ((plan.x.start | plan.x.length) & 1) != 0 ? 2 : 0;
  const int width = plan.transpose ? kTransposedStripPixels : kStripPixels - odd_crop_room;

  for (int begin = 0; begin < plan.x.scaled; begin += width) {
    const int count = std::min(width, plan.x.scaled - begin);
    reader.start(begin, count);
    for (int line = 0; line < plan.y.scaled; ++line) {
      reach(checkpoint);
      const int x = plan.target.x + (plan.transpose ? line : begin);
      const int y = plan.target.y + (plan.transpose ? begin : line);
      Line<uint8_t>& finished = bytes[(plan.transpose ? x : y) % 4];
      if (plan.scaled) {
        reader.read_scaled(line, averages);
        stages.map_floats(plan.real, averages, rows, count, floats);
        if (!float_output) stages.narrow(floats, rows, count, finished);
      } else if (float_output) {
        reader.read(line, samples);
        stages.widen(samples, 3, count, averages);
        stages.map_floats(plan.real, averages, rows, count, floats);
      } else {
        reader.read(line, copies ? finished : samples);
        if (!copies) stages.map_bytes(plan.fixed, samples, rows, count, finished);
      }
      if (float_output) {
        writer.write(x, y, count, floats);
      } else {
        writer.write(x, y, count, finished);
      }
      if (plan.output_model == ColourModel::kYuv) complete_chroma(writer, plan, x, y, count, bytes);
    }
  }
}

}  // namespace

void run_pipeline(const Job& job, const Stages& stages, bool target_done, Checkpoint* checkpoint) {
  const Plan plan = make_plan(job);
  const Rect target = plan.target;
  const auto [width, height] = plan.output_size;
  const int right = target.x + target.width;
  const int bottom = target.y + target.height;
  for (const Rect area :
       {Rect{0, 0, width, target.y}, Rect{0, target.y, target.x, target.height},
        Rect{right, target.y, width - right, target.height}, Rect{0, bottom, width, height - bottom}}) {
    write_padding(job, plan, stages, area, checkpoint);
  }
  if (!target_done) write_target(job, plan, stages, checkpoint);
}

}  // namespace fc::cpu
