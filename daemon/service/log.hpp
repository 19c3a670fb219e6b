// The daemon's log.
#pragma once

#include "config/config.hpp"

namespace fc {

// To standard error. If that is the journal, lines carry its priorities and leave the time to it.
void open_log();
void set_log_level(LogLevel level);
// What starts the line that says why the program ends.
const char* error_prefix();

}  // namespace fc
