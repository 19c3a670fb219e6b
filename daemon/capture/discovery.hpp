// Finds the machine's cameras, and writes a configuration for them.
#pragma once

#include "daemon/capture/v4l2/modes.hpp"

namespace fc {

// What a configuration says to mean one camera.
struct CameraAddress {
  SourceKind kind;
  std::string location;
  std::optional<int> node_index;  // if several nodes have this bus_info
  bool operator==(const CameraAddress& other) const {
    return kind == other.kind && location == other.location && node_index == other.node_index;
  }
};

// The driver's texts are as it gave them.
struct FoundCamera {
  std::string name, node, card, driver, bus_info;
  std::vector<CameraAddress> addresses;  // the one to use comes first
  std::vector<OfferedFormat> offers;
  std::vector<std::string> inputs;
  uint32_t input = 0;
  std::optional<int> node_index;
};

struct Survey {
  std::vector<FoundCamera> cameras;   // cam0, cam1 and so on, in the order of their addresses
  std::vector<std::string> left_out;  // why, for each node that is or may be a camera; printable
  bool any_busy = false;
};

// Only asks, so a camera that is streaming does not notice.
Survey survey_cameras(VideoSystem& video);

std::string describe_cameras(const Survey& survey);
std::string cameras_as_yaml(const Survey& survey);
std::string no_camera_reason(const Survey& survey);

// The configuration of `framecastd --auto`. A camera keeps its name from one load to the next, even if it was
// away for some between.
class AutoConfig {
 public:
  explicit AutoConfig(VideoSystem& video) : video_(video) {}

  // Throws if there is no camera: ConfigError, except the first time.
  Config load();

 private:
  VideoSystem& video_;
  std::vector<FoundCamera> known_;  // camN is the Nth; only its first address counts
  std::vector<bool> served_;
};

}  // namespace fc
