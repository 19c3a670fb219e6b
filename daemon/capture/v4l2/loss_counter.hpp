// How many frames the driver lost before each buffer that it returned.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/time.hpp"

namespace fc {

class LossCounter {
 public:
  enum class Evidence {
    kSequence,
    kTime,  // for Tegra, whose sequence counts only the buffers that it returns
    // The same for a camera that may be triggered. Only a short gap in a run at the full rate is a loss.
    kTimeWithPauses,
  };

  LossCounter(Evidence evidence, std::optional<Rate> fps);

  // For every buffer, in order. A damaged one has no stamp to trust.
  uint64_t lost_before(uint32_t sequence, std::optional<int64_t> stamp_ns, int64_t now_ns);

 private:
  uint64_t by_sequence(uint32_t sequence, int64_t now_ns);
  uint64_t by_time(std::optional<int64_t> stamp_ns);
  bool may_be_a_pause(int64_t gap_ns) const;

  const Evidence evidence_;
  const int64_t nominal_period_ns_;  // 0 if unknown
  std::optional<uint32_t> last_sequence_;
  int64_t first_seen_ns_ = 0;
  int64_t last_stamp_ns_ = 0;
  int64_t unstamped_ = 0;  // buffers since the last stamp
  // The real period is their median: a sensor slows down in the dark, and a triggered one has no nominal
  // rate.
  std::array<int64_t, 5> intervals_ns_;
  size_t turn_ = 0;
};

}  // namespace fc
