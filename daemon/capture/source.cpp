#include "daemon/capture/source.hpp"

namespace fc {

ColourChoice choose_colour(const CameraConfig& config, std::optional<Colour> tagged, Size size) {
  constexpr int kTallestStandardDefinition = 576;
  const Colour untagged{size.height > kTallestStandardDefinition ? Matrix::kBt709 : Matrix::kBt601,
                        Range::kLimited};
  const Colour given = tagged.value_or(untagged);
  const auto origin = [&](bool configured) -> uint8_t {
    return configured ? FRAMECAST_ORIGIN_CONFIG : tagged ? FRAMECAST_ORIGIN_SOURCE : FRAMECAST_ORIGIN_DEFAULT;
  };
  return {{config.matrix.value_or(given.matrix), config.range.value_or(given.range)},
          origin(config.matrix.has_value()),
          origin(config.range.has_value())};
}

Picture picture_in(const HostBuffer& buffer, const SourceMode& mode) {
  Picture picture{const_view_of(mode.layout, buffer.host.get()), std::nullopt, mode.colour.colour};
  if (buffer.device) picture.device = const_view_of(mode.layout, buffer.device);
  return picture;
}

}  // namespace fc
