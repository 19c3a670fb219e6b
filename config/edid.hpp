// The EDID that an HDMI receiver shows to its source, which tells the source what it may send.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace fc::config {

constexpr size_t kEdidBlockBytes = 128;

// `name` is a built-in one, or a file that starts at `folder`. Throws ValueError.
std::vector<uint8_t> load_edid(const std::string& name, const std::filesystem::path& folder);

// Empty unless `name` is 1080p60, 1080p30 or 720p60.
std::vector<uint8_t> builtin_edid(const std::string& name);

// The same bytes, with the last of each block set so that the block sums to zero.
std::vector<uint8_t> with_checksums(std::vector<uint8_t> edid);

}  // namespace fc::config
