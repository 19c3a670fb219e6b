// A capture time on CLOCK_MONOTONIC, whatever clock the driver stamps with.
#pragma once

#include <cstdint>
#include <optional>

#include "core/time.hpp"

namespace fc {

// The machine's clocks, read together.
struct Clocks {
  int64_t monotonic_ns, raw_ns, realtime_ns;
  static Clocks now() { return {now_ns(), now_ns(CLOCK_MONOTONIC_RAW), now_ns(CLOCK_REALTIME)}; }
};

// Drivers' flags say "monotonic" of other clocks too, so a stamp is believed only if it lands near the
// present.
class FrameClock {
 public:
  struct Time {
    int64_t ns;
    uint8_t source;  // FRAMECAST_TIMESTAMP_*
  };

  // `ahead_of_raw_ns`: for Tegra, how far its clock is ahead of CLOCK_MONOTONIC_RAW.
  FrameClock(std::optional<Rate> fps, std::optional<int64_t> ahead_of_raw_ns);

  // Later with every call.
  Time place(int64_t stamp_ns, const Clocks& now);

 private:
  const int64_t period_ns_;
  const std::optional<int64_t> ahead_of_raw_ns_;
  int64_t last_ns_ = 0;
};

}  // namespace fc
