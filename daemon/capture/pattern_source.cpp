#include "daemon/capture/pattern_source.hpp"

#include <algorithm>
#include <cmath>

namespace fc {
namespace {

using Samples = std::array<uint8_t, 3>;

struct Area {
  int left, top, right, bottom;
};

Samples encode_bar(PureColour colour, const SourceMode& mode) {
  const auto [r, g, b] = colour;
  const auto byte = [](double value) {
    return static_cast<uint8_t>(std::clamp(std::lround(value), 0L, 255L));
  };
  const bool limited = mode.colour.colour.range == Range::kLimited;
  const auto level = [&](double value) { return byte(limited ? 16 + 219 * value : 255 * value); };
  if (info_of(mode.layout.format).model == ColourModel::kRgb) return {level(r), level(g), level(b)};
  const auto [kr, kb] = luma_weights(mode.colour.colour.matrix);
  const double luma = kr * r + (1 - kr - kb) * g + kb * b;
  const double chroma_span = limited ? 224 : 255;
  return {level(luma), byte(128 + chroma_span * (b - luma) / (2 - 2 * kb)),
          byte(128 + chroma_span * (r - luma) / (2 - 2 * kr))};
}

// Only writes, since the buffer may be uncached. A chroma sample belongs to the area of its first pixel.
void fill_area(const Image& image, Area area, Samples samples) {
  const FormatInfo& info = info_of(image.format);
  for (int c = 0; c < (info.model == ColourModel::kGray ? 1 : 3); ++c) {
    const Component& component = info.components[c];
    const auto column = [&](int x) { return shift_rounding_up(x, c == 0 ? 0 : info.chroma_shift_x); };
    const auto row = [&](int y) { return shift_rounding_up(y, c == 0 ? 0 : info.chroma_shift_y); };
    const size_t first = column(area.left), end = column(area.right), step = component.step;
    for (int y = row(area.top); y < row(area.bottom); ++y) {
      uint8_t* line = image.plane[component.plane] + y * image.stride[component.plane] + component.offset;
      for (size_t x = first; x < end; ++x) line[x * step] = samples[c];
    }
  }
}

// A pattern is drawn whole, so its fields lie woven whichever layout gives their order.
SourceMode pattern_mode(const CameraConfig& config) {
  SourceMode mode =
      stated_mode(config, make_layout(config.format.value(), config.size.value(), config.stride));
  if (!is_woven(mode.stored_fields)) mode.stored_fields = FieldLayout::kInterlaced;
  return mode;
}

}  // namespace

PatternSource::PatternSource(const CameraConfig& config, DropCounts& drops)
    : PacedSource(config, drops), mode_(pattern_mode(config)) {
  const ImageLayout& layout = mode_.layout;
  if (!is_drawn_by_rows(layout.format)) return;
  colours_.resize(layout.size.width);
  row_.resize(row_bytes(layout.format, 0, layout.size.width));
}

// A format that is drawn by rows shows this only after finish_rows().
void PatternSource::fill_columns(int left, int right, int top, int bottom, PureColour colour) {
  if (is_drawn_by_rows(mode_.layout.format)) {
    std::fill(colours_.begin() + left, colours_.begin() + right, colour);
  } else {
    fill_area(view_of(mode_.layout, memory_.host.get()), {left, top, right, bottom},
              encode_bar(colour, mode_));
  }
}

// Packed samples share bytes, which could not be changed in the buffer without reading it.
void PatternSource::finish_rows(int top, int bottom) {
  if (!is_drawn_by_rows(mode_.layout.format)) return;
  for (const int first : {top, top + 1}) {
    encode_pattern_row(mode_, colours_, first, row_);
    for (int y = first; y < bottom; y += 2)
      std::copy(row_.begin(), row_.end(), memory_.host.get() + y * mode_.layout.stride[0]);
  }
}

bool PatternSource::start(const BufferSupply& supply) {
  const ImageLayout& layout = mode().layout;
  memory_ = supply.lends() ? supply.lend(layout.bytes) : ordinary_buffer(layout.bytes);
  buffer_ = PictureBuffer::make({memory_});
  const bool has_alpha = info_of(layout.format).components[0].step == 4;
  std::fill_n(memory_.host.get(), layout.bytes, has_alpha ? 255 : 0);
  const auto [width, height] = layout.size;
  for (int bar = 0; bar < 8; ++bar) {
    // White, yellow, cyan, green, magenta, red, blue, black: green, red and blue count down in binary.
    const auto bit = [&](int place) { return static_cast<uint8_t>(~bar >> place & 1); };
    fill_columns(width * bar / 8, width * (bar + 1) / 8, 0, height, {bit(1), bit(2), bit(0)});
  }
  finish_rows(0, height);
  draw_counter(0, UINT32_MAX);
  return supply.lends();
}

void PatternSource::draw_counter(uint32_t value, uint32_t changed_bits) {
  const auto [width, height] = mode().layout.size;
  const int cells = std::min(32, width / 2);
  const int rows = std::max(1, height / 32);
  for (int cell = 0; cell < cells; ++cell) {
    if ((changed_bits >> cell & 1) == 0) continue;
    const int cell_width = 2 * (width / (2 * cells));
    const auto bit = static_cast<uint8_t>(value >> cell & 1);
    for (const int top : {0, height - rows})
      fill_columns(cell * cell_width, (cell + 1) * cell_width, top, top + rows, {bit, bit, bit});
  }
  for (const int top : {0, height - rows}) finish_rows(top, top + rows);
  shown_ = value;
}

std::optional<Drop> PatternSource::fill(Captured& captured) {
  const auto value = static_cast<uint32_t>(captured.stamp.driver_sequence);
  draw_counter(value, value ^ shown_);
  // The next frame is drawn in the same place.
  captured.frame = buffer_->seal(picture_in(memory_, mode_.layout), /*keepable=*/false);
  return std::nullopt;
}

}  // namespace fc
