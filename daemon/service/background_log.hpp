// Keeps every thread of the daemon from waiting for whoever reads its log.
#pragma once

#include <cstdint>

namespace fc {

// From now on, one thread of its own writes the default logger's lines. If it is held up, the newest are
// lost, and a later line counts them. Call it before any other thread starts.
void log_in_background();

// Waits a moment for the lines to be written. If they are not, the process must end with _Exit(), because
// that thread holds the lock of standard error.
bool drain_log();

}  // namespace fc
