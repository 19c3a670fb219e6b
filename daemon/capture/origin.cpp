#include "daemon/capture/origin.hpp"

#include "daemon/frame/jpeg.hpp"
#include "daemon/memory/needs.hpp"

namespace fc {

SourceMode described_mode(const CameraConfig& config, const CameraConfig& described) {
  const PixelFormat format = described.format.value();
  const Size size = described.size.value();
  const auto refuse = [](const std::string& key, const std::string& real, const std::string& stated) {
    throw SourceDown("mode_unavailable",
                     "the frames are " + real + ", but the camera's " + key + " says " + stated);
  };
  if (config.size && *config.size != size) refuse("size", to_string(size), to_string(*config.size));
  if (config.format && *config.format != format) refuse("format", name_of(format), name_of(*config.format));

  CameraConfig merged = config;
  merged.fps = described.fps;
  if (!config.field) merged.field = described.field;
  if (!config.pixel_aspect) merged.pixel_aspect = described.pixel_aspect;
  if (!config.sample_shift) merged.sample_shift = described.sample_shift;
  if (format != PixelFormat::kMjpeg)
    return stated_mode(merged, make_layout(format, size, described.stride),
                       {described.matrix, described.range});
  SourceMode mode = stated_mode(merged, make_layout(PixelFormat::kI422, size), kJpegColour);
  mode.jpeg_bytes = largest_jpeg(mode.layout);
  return mode;
}

}  // namespace fc
