#include "timing.hpp"

#include <algorithm>
#include <ctime>

namespace fc::gst {
namespace {

// Latency only grows, so one hiccup must not raise it.
constexpr int kLateFramesToRaiseLatency = 10;

int64_t monotonic_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * static_cast<int64_t>(GST_SECOND) + now.tv_nsec;
}

int64_t period_of(const framecast_frame_info& frame) {
  if (frame.fps_numerator == 0) return 0;
  return static_cast<int64_t>(gst_util_uint64_scale(GST_SECOND, frame.fps_denominator, frame.fps_numerator));
}

bool follows(const framecast_frame_info& last, const framecast_frame_info& frame) {
  if (frame.epoch != last.epoch || frame.sequence != last.sequence + 1) return false;
  if (frame.driver_sequence - last.driver_sequence <= 1) return true;
  // The source made frames that were never published. Those that `fps` passes over leave under two periods.
  return frame.timestamp_ns - last.timestamp_ns < period_of(frame) * 19 / 10;
}

}  // namespace

void Timing::set_playing(bool playing) {
  playing_since_ns_ = playing ? monotonic_ns() : std::numeric_limits<int64_t>::max();
}

int64_t Timing::running_time(int64_t timestamp_ns) {
  GstClock* clock = gst_element_get_clock(element_);
  if (!clock) return timestamp_ns - first_timestamp_ns_;
  // The offset moves only as far as a reading proves, so being preempted here adds no jitter. On the default
  // clock it stays 0.
  const int64_t before = monotonic_ns();
  const auto now = static_cast<int64_t>(gst_clock_get_time(clock));
  clock_offset_ns_ = std::clamp(clock_offset_ns_, now - monotonic_ns(), now - before);
  gst_object_unref(clock);
  return timestamp_ns + clock_offset_ns_ - static_cast<int64_t>(gst_element_get_base_time(element_));
}

void Timing::update_latency(int64_t delay_ns, int64_t period_ns) {
  late_frames_ = delay_ns > latency_ns_ ? late_frames_ + 1 : 0;
  if (last_ && period_ns == period_ns_ && late_frames_ < kLateFramesToRaiseLatency) return;
  late_frames_ = 0;
  period_ns_ = period_ns;
  latency_ns_ = delay_ns + (period_ns > 0 ? std::min(period_ns, kMarginNs) : kMarginNs);
  gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT(element_)));
}

void Timing::stamp(GstBuffer* buffer, const framecast_frame_info& frame) {
  const int64_t period_ns = period_of(frame);
  update_latency(std::max<int64_t>(0, frame.published_ns - frame.timestamp_ns), period_ns);
  if (!last_) first_timestamp_ns_ = frame.timestamp_ns;
  // Muxers refuse time that runs backwards, as it can on a coarse or stepping clock.
  last_pts_ = std::max(running_time(frame.timestamp_ns), last_pts_ + 1);
  GST_BUFFER_PTS(buffer) = last_pts_;
  GST_BUFFER_DURATION(buffer) = period_ns > 0 ? static_cast<GstClockTime>(period_ns) : GST_CLOCK_TIME_NONE;
  GST_BUFFER_OFFSET(buffer) = frame.sequence;
  GST_BUFFER_OFFSET_END(buffer) = frame.sequence + 1;
  if (!last_ || !follows(*last_, frame)) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  last_ = frame;
}

void Timing::answer(GstQuery* latency) const {
  const int64_t least = latency_ns_;
  const int64_t period_ns = period_ns_;
  gst_query_set_latency(
      latency, TRUE, least,
      period_ns > 0 ? static_cast<GstClockTime>(least + backlog_ * period_ns) : GST_CLOCK_TIME_NONE);
}

}  // namespace fc::gst
