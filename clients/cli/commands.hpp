// The subcommands. Each throws on failure.
#pragma once

#include <cstdint>
#include <string>

#include "stream.hpp"

namespace fc::cli {

void show_status(const std::string& dir, bool as_json);

void snap(StreamRequest request, const std::string& path);

struct Recording {
  std::string path, timestamps_path;
  int64_t frames = 0;  // 0: until a signal
  int backlog = 8;
  bool y4m = false;  // whatever the name
};

void record(StreamRequest request, Recording recording);

}  // namespace fc::cli
