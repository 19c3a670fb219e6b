#include "daemon/capture/source.hpp"

#include "daemon/prepare/weave.hpp"

namespace fc {

ColourChoice choose_colour(const CameraConfig& config, ColourTags tags, const ImageLayout& layout) {
  constexpr int kTallestStandardDefinition = 576;
  const Colour untagged{layout.size.height > kTallestStandardDefinition ? Matrix::kBt709 : Matrix::kBt601,
                        info_of(layout.format).model == ColourModel::kYuv ? Range::kLimited : Range::kFull};
  const auto origin = [](const auto& configured, const auto& tagged) -> uint8_t {
    return configured ? FRAMECAST_ORIGIN_CONFIG : tagged ? FRAMECAST_ORIGIN_SOURCE : FRAMECAST_ORIGIN_DEFAULT;
  };
  return {{config.matrix.value_or(tags.matrix.value_or(untagged.matrix)),
           config.range.value_or(tags.range.value_or(untagged.range))},
          origin(config.matrix, tags.matrix),
          origin(config.range, tags.range)};
}

SourceMode stated_mode(const CameraConfig& config, const ImageLayout& layout, ColourTags tags) {
  const FieldLayout fields = config.field.value_or(FieldLayout::kNone);
  // Nothing in a file marks its alternate fields, so they start with the top one whatever their height.
  const bool has_525_lines = fields != FieldLayout::kAlternate && looks_like_525_lines(layout.size);
  return {{layout, config.pixel_aspect.value_or(1)},
          order_of(fields, has_525_lines),
          choose_colour(config, tags, layout),
          config.fps,
          config.location};
}

HostBuffer picture_buffer(const BufferLender& lender, const SourceMode& mode) {
  return lender ? lender(mode.layout.bytes) : MemoryPlan().capture_buffer(mode.layout.bytes);
}

Picture picture_in(const HostBuffer& buffer, const SourceMode& mode) {
  Picture picture{const_view_of(mode.layout, buffer.host.get()), std::nullopt, mode.colour.colour};
  if (buffer.device) picture.device = const_view_of(mode.layout, buffer.device);
  return picture;
}

}  // namespace fc
