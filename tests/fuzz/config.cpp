// The input is a configuration file. It gives a configuration within the limits, or a refusal that names the
// file.
#include "config/config.hpp"

#include "core/limits.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {
namespace {

void check_camera(const CameraConfig& camera) {
  require(!camera.name.empty() && camera.name.size() <= kMaxNameLength, "a name is within the limit");
  require(!camera.location.empty() && camera.location.find('\0') == std::string::npos,
          "a source can be passed to the system");
  require(!camera.outputs.empty() && camera.outputs.size() <= kMaxOutputsPerCamera,
          "outputs are within the limit");
  if (camera.kind == SourceKind::kFile || camera.kind == SourceKind::kPattern)
    require(camera.format && camera.size && camera.fps, "a file or a pattern has a whole mode");
  if (!camera.format || !camera.size) return;
  const ImageLayout layout = make_layout(*camera.format, *camera.size, camera.stride);
  require(layout.stride[0] >= row_bytes(layout.format, 0, layout.size.width), "a stride holds a row");
}

}  // namespace

void run(std::string_view input) {
  const std::string path = "/etc/framecast/fuzz.yaml";
  try {
    const Config config = parse_config(std::string(input), path);
    require(!config.cameras.empty() && config.cameras.size() <= kMaxCameras, "cameras are within the limit");
    for (const CameraConfig& camera : config.cameras) check_camera(camera);
  } catch (const ConfigError& error) {
    require_printable(error.what());
    require(std::string_view(error.what()).substr(0, path.size()) == path, "a refusal names the file");
  }
}

}  // namespace fc::fuzz
