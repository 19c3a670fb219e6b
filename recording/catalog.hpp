// What an MCAP file holds.
#pragma once

#include <functional>
#include <map>

#include "recording/record_walker.hpp"

namespace fc::recording {

struct Channel {
  std::string topic;
  std::string type;    // empty unless its messages are in CDR
  std::string stream;  // these two are empty unless framecast wrote it
  std::string version;
};

struct Catalog {
  std::map<uint16_t, Channel> channels;
  int64_t first_ns = 0, last_ns = 0;  // the log times of the first and the last message
};

// It is called often during a long search, and may throw to end that.
using Tick = std::function<void()>;

// It takes the file's summary. Without one, as in a file that was cut off, it has to pass every record.
// Throws BadRecording.
Catalog read_catalog(McapFile file, const Tick& tick);

}  // namespace fc::recording
