// Builds the EDID of an HDMI television that has one mode: EDID 1.3, with a CTA-861 extension.
#include <algorithm>

#include "config/edid.hpp"

namespace fc::config {
namespace {

using Bytes = std::vector<uint8_t>;

// In pixels or in lines.
struct AxisTiming {
  int active, front_porch, sync, blanking;
};

struct TelevisionMode {
  const char* name;
  uint8_t code;  // CTA-861's video identification code
  int clock_khz;
  AxisTiming across, down;
};

constexpr TelevisionMode kTelevisionModes[] = {
    {"1080p60", 16, 148500, {1920, 88, 44, 280}, {1080, 4, 5, 45}},
    {"1080p30", 34, 74250, {1920, 88, 44, 280}, {1080, 4, 5, 45}},
    {"720p60", 4, 74250, {1280, 110, 40, 370}, {720, 5, 5, 30}},
};

constexpr int kScreenWidthMm = 160, kScreenHeightMm = 90;

void put(Bytes& bytes, std::initializer_list<int> values) {
  for (const int value : values) bytes.push_back(static_cast<uint8_t>(value));
}

// One byte with the high bits of two 12-bit numbers.
int high_nibbles(int first, int second) { return (first >> 8) << 4 | second >> 8; }

void put_detailed_timing(Bytes& bytes, const TelevisionMode& mode) {
  constexpr int kSeparatePositiveSyncs = 0x1E;
  const AxisTiming &across = mode.across, &down = mode.down;
  const int clock = mode.clock_khz / 10;
  put(bytes, {clock, clock >> 8});
  put(bytes, {across.active, across.blanking, high_nibbles(across.active, across.blanking)});
  put(bytes, {down.active, down.blanking, high_nibbles(down.active, down.blanking)});
  put(bytes, {across.front_porch, across.sync, down.front_porch << 4 | down.sync, 0});
  put(bytes, {kScreenWidthMm, kScreenHeightMm, 0, 0, 0, kSeparatePositiveSyncs});
}

// A descriptor that is not a timing has 13 bytes of data.
void put_descriptor(Bytes& bytes, int tag, Bytes data, uint8_t filler) {
  data.resize(13, filler);
  put(bytes, {0, 0, 0, tag, 0});
  bytes.insert(bytes.end(), data.begin(), data.end());
}

// They take in 640x480 at 60 Hz too, which every HDMI receiver must accept.
Bytes range_limits(const TelevisionMode& mode) {
  const int line_khz = mode.clock_khz / (mode.across.active + mode.across.blanking);
  const int frames_hz = 1000 * (line_khz + 1) / (mode.down.active + mode.down.blanking);
  Bytes limits;
  put(limits, {std::min(frames_hz, 60) - 1, 61, 30, line_khz + 1, mode.clock_khz / 10000 + 1, 0, '\n'});
  return limits;
}

Bytes base_block(const TelevisionMode& mode) {
  constexpr int kRangeLimitsTag = 0xFD, kNameTag = 0xFC, kUnusedTag = 0x10;
  Bytes block;
  put(block, {0x00, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x00});
  put(block, {0x31, 0xD8, mode.code, 0});    // the maker is LNX, as in Linux's own EDIDs; then the product
  put(block, {0, 0, 0, 0, 0, 2020 - 1990});  // no serial number, no week, and a year
  put(block, {1, 3});                        // the version
  put(block, {0x80, kScreenWidthMm / 10, kScreenHeightMm / 10});  // a digital input, and the size
  put(block, {220 - 100, 0x0E});  // a gamma of 2.2; RGB, sRGB, and the first timing is preferred
  put(block, {0xEE, 0x91, 0xA3, 0x54, 0x4C, 0x99, 0x26, 0x0F, 0x50, 0x54});  // sRGB's chromaticities
  put(block, {0x20, 0, 0});                                                  // 640x480 at 60 Hz
  block.insert(block.end(), 16, 1);                                          // no standard timings
  put_detailed_timing(block, mode);
  put_descriptor(block, kRangeLimitsTag, range_limits(mode), ' ');
  const std::string name = "framecast\n";
  put_descriptor(block, kNameTag, {name.begin(), name.end()}, ' ');
  put_descriptor(block, kUnusedTag, {}, 0);
  put(block, {1, 0});  // one extension, and room for the checksum
  return block;
}

Bytes extension_block(const TelevisionMode& mode) {
  constexpr size_t kDataEndAt = 2;
  constexpr int kVgaCode = 1;
  Bytes block;
  put(block, {0x02, 3, 0, 0x81});                 // CTA-861 revision 3; no overscan, and one native timing
  put(block, {0x42, mode.code, kVgaCode});        // the video modes
  put(block, {0x65, 0x03, 0x0C, 0x00, 0x10, 0});  // HDMI, at the physical address 1.0.0.0
  put(block, {0xE2, 0x00, 0x4A});                 // the source may choose RGB's range; nothing is overscanned
  block[kDataEndAt] = static_cast<uint8_t>(block.size());
  block.resize(kEdidBlockBytes);
  return block;
}

}  // namespace

std::vector<uint8_t> builtin_edid(const std::string& name) {
  for (const TelevisionMode& mode : kTelevisionModes) {
    if (name != mode.name) continue;
    Bytes edid = base_block(mode);
    const Bytes extension = extension_block(mode);
    edid.insert(edid.end(), extension.begin(), extension.end());
    return with_checksums(edid);
  }
  return {};
}

}  // namespace fc::config
