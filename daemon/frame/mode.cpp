#include "daemon/frame/mode.hpp"

namespace fc {
namespace {

uint8_t origin_of(bool configured, bool tagged) {
  if (configured) return FRAMECAST_ORIGIN_CONFIG;
  return tagged ? FRAMECAST_ORIGIN_SOURCE : FRAMECAST_ORIGIN_DEFAULT;
}

}  // namespace

ColourChoice choose_colour(const CameraConfig& config, ColourTags tags, const ImageLayout& layout) {
  constexpr int kTallestStandardDefinition = 576;
  const bool is_yuv = info_of(layout.format).model == ColourModel::kYuv;
  const Matrix usual_matrix =
      layout.size.height > kTallestStandardDefinition ? Matrix::kBt709 : Matrix::kBt601;
  const Range usual_range = is_yuv ? Range::kLimited : Range::kFull;
  // Drivers tag a sensor's own numbers too, and often as limited.
  if (is_sensor_data(layout.format)) tags.range.reset();
  const Colour colour{config.matrix.value_or(tags.matrix.value_or(usual_matrix)),
                      config.range.value_or(tags.range.value_or(usual_range))};
  return {colour, origin_of(config.matrix.has_value(), tags.matrix.has_value()),
          origin_of(config.range.has_value(), tags.range.has_value())};
}

FieldOrder order_of(FieldLayout layout, bool has_525_lines) {
  if (layout == FieldLayout::kNone) return FieldOrder::kProgressive;
  const bool by_standard = layout == FieldLayout::kInterlaced || layout == FieldLayout::kAlternate;
  const bool names_bottom = layout == FieldLayout::kInterlacedBt || layout == FieldLayout::kSeqBt;
  const bool bottom_first = by_standard ? has_525_lines : names_bottom;
  return bottom_first ? FieldOrder::kBottomFirst : FieldOrder::kTopFirst;
}

SourceMode stated_mode(const CameraConfig& config, const ImageLayout& layout, ColourTags tags) {
  const FieldLayout fields = config.field.value_or(FieldLayout::kNone);
  // Nothing in a file marks its alternate fields, so they start with the top one whatever their height.
  const bool has_525_lines = fields != FieldLayout::kAlternate && looks_like_525_lines(layout.size);
  SourceMode mode{{layout, config.pixel_aspect.value_or(1)}, fields,     order_of(fields, has_525_lines),
                  choose_colour(config, tags, layout),       config.fps, config.location};
  mode.sample_shift = config.sample_shift.value_or(0);
  return mode;
}

}  // namespace fc
