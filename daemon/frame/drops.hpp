// The frames that a camera has lost, by cause.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace fc {

enum class Drop {
  kDriver,   // lost before it reached the daemon
  kLate,     // passed over for a newer one
  kDamaged,  // flagged as bad, or changed while it was read
  kShort,    // fewer bytes than a picture
  kSignal,   // captured as the signal went or changed
  kCorrupt,  // a JPEG that does not decode
  kField,    // a field whose partner was lost
};
constexpr const char* kDropNames[] = {"driver", "late", "damaged", "short", "signal", "corrupt", "field"};

class DropCounts {
 public:
  void add(Drop cause, uint64_t count = 1) { counts_[static_cast<size_t>(cause)] += count; }
  uint64_t operator[](size_t cause) const { return counts_[cause]; }

 private:
  std::array<std::atomic<uint64_t>, std::size(kDropNames)> counts_{};
};

}  // namespace fc
