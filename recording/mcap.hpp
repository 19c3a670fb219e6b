// The parts of MCAP (mcap.dev/spec) that framecast writes and reads. docs/reference/mcap.md says what is in
// them.
#pragma once

#include "recording/bytes.hpp"

namespace fc::recording {

constexpr std::string_view kMcapMagic = "\x89MCAP0\r\n";

enum class Op : uint8_t {
  kNone = 0,  // a power cut can leave zeros at the end of a file
  kHeader = 1,
  kFooter = 2,
  kSchema = 3,
  kChannel = 4,
  kMessage = 5,
  kChunk = 6,
  kMessageIndex = 7,
  kChunkIndex = 8,
  kStatistics = 11,
  kSummaryOffset = 14,
  kDataEnd = 15,
};

// A record starts with its Op and the length of its body.
constexpr size_t kRecordHeadBytes = 9;
// A message's body starts with its channel, its sequence and two times.
constexpr size_t kMessageHeadBytes = 22;
constexpr size_t kFooterBodyBytes = 20;

// For a record that has to be read, and for a chunk once it is inflated.
constexpr uint64_t kMaxRecordBytes = uint64_t{256} << 20;

// Keys of a channel's metadata.
constexpr const char* kVersionKey = "framecast_version";
constexpr const char* kStreamKey = "framecast_stream";
constexpr const char* kFormatVersion = "1";

// Times are signed here, with room to add some. The bound is in the year 2116.
inline int64_t bounded_time(uint64_t ns) { return static_cast<int64_t>(std::min(ns, uint64_t{1} << 62)); }

}  // namespace fc::recording
