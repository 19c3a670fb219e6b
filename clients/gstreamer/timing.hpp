// Capture times as a pipeline's running time, and the latency that follows.
#pragma once

#include <framecast/framecast.h>
#include <gst/gst.h>

#include <atomic>
#include <limits>
#include <optional>

namespace fc::gst {

// set_playing() and answer() are for any thread, the rest for the streaming thread.
class Timing {
 public:
  // `backlog` frames can wait in the daemon.
  Timing(GstElement* element, unsigned backlog) : element_(element), backlog_(backlog) {}

  void set_playing(bool playing);

  // False for a frame captured while the pipeline did not play, which has no running time.
  bool is_current(const framecast_frame_info& frame) const { return frame.timestamp_ns >= playing_since_ns_; }

  void stamp(GstBuffer* buffer, const framecast_frame_info& frame);
  void answer(GstQuery* latency) const;

 private:
  // Allowed for the way from the daemon to the element, unless a frame lasts less.
  static constexpr int64_t kMarginNs = 40 * GST_MSECOND;

  int64_t running_time(int64_t timestamp_ns);
  void update_latency(int64_t delay_ns, int64_t period_ns);

  GstElement* const element_;
  const unsigned backlog_;
  std::atomic<int64_t> playing_since_ns_{std::numeric_limits<int64_t>::max()};
  std::atomic<int64_t> latency_ns_{kMarginNs};
  std::atomic<int64_t> period_ns_{0};
  int late_frames_ = 0;
  int64_t clock_offset_ns_ = 0;  // the pipeline's clock less CLOCK_MONOTONIC
  std::optional<framecast_frame_info> last_;
  int64_t first_timestamp_ns_ = 0;
  int64_t last_pts_ = -1;
};

}  // namespace fc::gst
