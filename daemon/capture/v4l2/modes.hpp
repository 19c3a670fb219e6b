// The formats, sizes and rates that a device offers, and the choice among them.
#pragma once

#include "daemon/capture/v4l2/device.hpp"

namespace fc {

struct OfferedSize {
  Size smallest, largest;       // equal, unless any size between them will do
  std::vector<Rate> rates;      // empty if the driver does not say
  bool rates_are_span = false;  // then they are the slowest and the fastest, and any between will do
};

struct OfferedFormat {
  uint32_t fourcc;
  std::optional<PixelFormat> format;  // empty if framecast cannot read it
  std::vector<OfferedSize> sizes;     // empty if the driver does not say
};

// Where any size will do, the rates are those at `size`, if it is given.
std::vector<OfferedFormat> offered_formats(const Device& device, std::optional<Size> size = std::nullopt);

std::optional<PixelFormat> format_of_fourcc(uint32_t fourcc);
// Whether each plane has a piece of memory to itself.
bool is_split(uint32_t fourcc);
// framecast's name for it, or else its four characters.
std::string name_of_fourcc(uint32_t fourcc);

// Formats that framecast reads and that have the same sizes.
struct OfferGroup {
  std::vector<std::string> formats;
  std::vector<OfferedSize> sizes;
};

std::vector<OfferGroup> group_offers(const std::vector<OfferedFormat>& offers);

// 640x360 at 30/60 fps, 1280x720 at 30 fps
std::string describe_sizes(const std::vector<OfferedSize>& sizes);

// uyvy: 640x360 at 30/60, 1280x720 at 30; also H264, which framecast cannot read
std::string describe_offers(const std::vector<OfferedFormat>& offers);

struct ModeRequest {
  uint32_t fourcc;
  std::optional<Size> size;  // empty: as the device is now
  std::optional<Rate> fps;
  std::optional<Rate> listed_fps;  // the first that the driver lists for this size
};

// Fills in what the configuration leaves open. `signal` is the size that the input dictates, if it does.
// Empty if no offered format can be read.
std::optional<ModeRequest> choose_mode(const CameraConfig& config, const std::vector<OfferedFormat>& offers,
                                       std::optional<Size> signal);

// 59.94 passes for 60.
bool same_rate(Rate a, Rate b);

std::optional<Rate> rate_of(const v4l2_fract& interval);

}  // namespace fc
