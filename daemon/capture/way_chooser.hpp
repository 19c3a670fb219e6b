// Which way to capture a camera tries next, from what has become of the others.
#pragma once

#include <array>

#include "daemon/memory/capture_way.hpp"

namespace fc {

// It outlasts the openings of its camera, and reads no clock. A failure is held against a way only when a
// later way works, because a camera that has no signal fails in all of them.
class WayChooser {
 public:
  // At each opening. Another `identity` makes it forget everything.
  void begin(const std::string& identity, std::vector<WayOption> options);
  void forget() { records_ = {}; }

  // The way to try, or in use. The other methods tell of this one.
  CaptureWay way() const { return options_[current_].way; }
  // Why those before it were passed over.
  std::string reason() const;

  // It cannot start, so way() moves on. Returns false if none is left. `lasting`: there would be no sense in
  // trying it again at the next opening.
  bool refused(const std::string& why, bool lasting);
  void started();
  // It has given a good frame. Returns false if an earlier way is owed a second try, since the signal may
  // only just have come. The camera is then to be opened again.
  bool delivered();
  // It has started, but gives nothing or only errors. Returns whether it was on trial, so that the camera is
  // to be opened again for another.
  bool failed(const std::string& why);

  // Whether the GPU has yet to show that it reads what the driver writes.
  bool doubts_reads() const { return is_read_by_gpu(way()) && !record_of(way()).reads_proven; }
  void trust_reads() { record_of(way()).reads_proven = true; }
  // It does not. The camera is to be opened again.
  void reject_reads(const std::string& why);

 private:
  enum class Standing { kOpen, kSuspect, kProven, kPassedOver };
  enum class Refusal { kNone, kForNow, kLasting };
  struct Record {
    Standing standing = Standing::kOpen;
    Refusal refusal = Refusal::kNone;  // during this opening
    int failures = 0;
    bool reads_proven = false;
    std::string why;
  };

  Record& record_of(CaptureWay way) { return records_[static_cast<size_t>(way)]; }
  const Record& record_of(CaptureWay way) const { return records_[static_cast<size_t>(way)]; }
  // The first of the options from `first` on that may be tried now.
  std::optional<size_t> find_open(size_t first) const;
  void clear_suspicions();

  std::string identity_;
  std::vector<WayOption> options_;
  size_t current_ = 0;
  size_t frames_ = 0;  // since it started
  std::array<Record, std::size(kCaptureWayNames)> records_;
};

}  // namespace fc
