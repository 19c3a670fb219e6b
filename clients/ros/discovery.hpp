// ROS's variables for discovery. Cyclone DDS knows none of them, so they become its XML here, as they do in
// ROS.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fc::ros {

// Both throw UsageError. `flag` is the value of --domain, which overrides ROS_DOMAIN_ID.
uint32_t domain_id(const std::optional<std::string>& flag);
// It ends with CYCLONEDDS_URI, whose single values therefore override the rest.
std::string cyclone_configuration();

}  // namespace fc::ros
