// framecast record.
#include <unistd.h>

#include <cstdio>

#include "commands.hpp"
#include "core/time.hpp"
#include "output_file.hpp"
#include "terminal.hpp"
#include "y4m.hpp"

namespace fc::cli {
namespace {

using std::to_string;

constexpr std::chrono::milliseconds kProgressPeriod{250};

std::string shape_of(const framecast::Frame& frame) {
  return to_string(frame.width()) + "x" + to_string(frame.height()) + " " + std::string(frame.format());
}

// The frame's rows end to end: in place if they already are, else gathered in `scratch`.
std::string_view unpadded(const framecast::Frame& frame, std::string& scratch) {
  const auto pixels = [&](size_t plane) { return reinterpret_cast<const char*>(frame.data(plane)); };
  if (frame.format() == "mjpeg") return {pixels(0), frame.size()};
  const framecast_plane* planes = frame.info().planes;
  if (frame.plane_count() == 1 && planes[0].stride == planes[0].row_bytes) {
    return {pixels(0), size_t{planes[0].row_bytes} * planes[0].rows};
  }
  scratch.clear();
  for (size_t i = 0; i < frame.plane_count(); ++i) {
    for (size_t row = 0; row < planes[i].rows; ++row) {
      scratch.append(pixels(i) + row * planes[i].stride, planes[i].row_bytes);
    }
  }
  return scratch;
}

// The frames between these two that were never published, and so left no hole in `sequence`.
uint64_t dropped_between(const framecast_frame_info& last, const framecast_frame_info& next) {
  const uint64_t expected = last.driver_sequence + next.skipped + 1;
  const uint64_t missing = std::max(next.driver_sequence, expected) - expected;
  if (next.fps_denominator == 0) return missing;
  // An output with `fps` passes frames over on purpose. It has lost one only if a tick of its grid is empty.
  const auto tick = [&](int64_t ns) {
    return static_cast<int64_t>(__int128{ns} * next.fps_numerator /
                                (__int128{1000000000} * next.fps_denominator));
  };
  const int64_t empty =
      tick(next.timestamp_ns) - tick(last.timestamp_ns) - 1 - static_cast<int64_t>(next.skipped);
  return std::min<uint64_t>(missing, std::max<int64_t>(empty, 0));
}

// The time without frames between these two, if the camera was opened again in between. Otherwise 0.
int64_t outage_ns(const framecast_frame_info& last, const framecast_frame_info& next) {
  const int64_t period_ns = next.fps_numerator == 0 ? 0 : kSecond * next.fps_denominator / next.fps_numerator;
  const int64_t hole_ns =
      next.timestamp_ns - last.timestamp_ns - static_cast<int64_t>(next.skipped + 1) * period_ns;
  const bool has_restarted = next.epoch != last.epoch || next.driver_sequence <= last.driver_sequence;
  return has_restarted && hole_ns > period_ns / 2 ? hole_ns : 0;
}

std::string seconds_text(int64_t ns) {
  char text[32];
  std::snprintf(text, sizeof text, "%.2f s", static_cast<double>(ns) / kSecond);
  return text;
}

// Both records, or neither.
void write_in_step(OutputFile& first, std::string_view first_record, OutputFile& second,
                   std::string_view second_record) {
  first.write(first_record);
  try {
    second.write(second_record);
  } catch (const std::exception&) {
    first.undo();
    throw;
  }
}

// 1:02:03
std::string clock_text(std::chrono::steady_clock::duration time) {
  const int64_t seconds = std::chrono::duration_cast<std::chrono::seconds>(time).count();
  char text[48];
  std::snprintf(text, sizeof text, "%d:%02d:%02d", static_cast<int>(seconds / 3600),
                static_cast<int>(seconds / 60 % 60), static_cast<int>(seconds % 60));
  return text;
}

class Recorder {
 public:
  Recorder(const Recording& recording, const framecast::Frame& first)
      : pixels_(recording.path),
        goal_(recording.frames),
        first_(first.info()),
        shape_(shape_of(first)),
        header_(recording.y4m ? y4m_header(first, first_) : ""),
        clock_(first_) {
    if (recording.timestamps_path.empty()) return;
    times_.emplace(recording.timestamps_path);
    if (times_->is_same_as(pixels_)) throw UsageError("-o and --timestamps name the same file");
    times_->write("frame,epoch,sequence,skipped,driver_sequence,timestamp_ns,realtime_ns\n");
  }

  void add(const framecast::Frame& frame) {
    if (shape_of(frame) != shape_) {
      throw std::runtime_error("the stream changed to " + shape_of(frame) + ", and a recording has one size");
    }
    if (frames_ > 0) report_gap(frame);
    const int64_t copies = header_.empty() ? 1 : copies_in_y4m(frame);
    for (int64_t copy = 0; copy < copies && (goal_ == 0 || frames_ < goal_); ++copy) write(frame);
    last_ = frame.info();
  }

  void close() {
    pixels_.close();
    if (times_) times_->close();
  }

  int64_t frames() const { return frames_; }

  std::string progress(std::chrono::steady_clock::duration time) const {
    return to_string(frames_) + (goal_ > 0 ? " of " + to_string(goal_) : "") + " frames, " +
           bytes_text(bytes_) + ", " + clock_text(time) + "; " + losses();
  }

  std::string summary() const {
    const std::string outages = "; " + to_string(outages_) +
                                (outages_ == 1 ? " outage of " : " outages of ") + seconds_text(away_ns_);
    return "recorded " + to_string(frames_) + " frames of " + shape_ + "; " + losses() + " by the camera" +
           (outages_ > 0 ? outages : "");
  }

 private:
  std::string losses() const { return to_string(skipped_) + " skipped, " + to_string(dropped_) + " dropped"; }

  void write(const framecast::Frame& frame) {
    const std::string_view pixels = header_.empty() ? unpadded(frame, scratch_) : as_y4m(frame);
    if (!times_) {
      pixels_.write(pixels);
    } else if (pixels_.can_undo()) {
      write_in_step(pixels_, pixels, *times_, times_of(frame));
    } else {
      write_in_step(*times_, times_of(frame), pixels_, pixels);
    }
    bytes_ += pixels.size();
    ++frames_;
  }

  int64_t copies_in_y4m(const framecast::Frame& frame) {
    if (const std::string header = y4m_header(frame, first_); header != header_) {
      throw std::runtime_error("the stream changed to '" + header + "', and a .y4m file has one header");
    }
    if (!clock_.keeps_rate(frame.info()) && clock_.keeps_rate(last_)) {
      say("the camera's rate changed at frame " + to_string(frames_) +
          "; a .y4m file has one rate, so frames are repeated or left out to keep its time");
    }
    return clock_.copies_of(frame.info());
  }

  std::string_view as_y4m(const framecast::Frame& frame) {
    scratch_.clear();
    if (frames_ == 0) scratch_.append(header_).append("\n");
    append_y4m_frame(frame, scratch_);
    return scratch_;
  }

  void report_gap(const framecast::Frame& frame) {
    const std::string gap = "gap before frame " + to_string(frames_) + ": ";
    const bool is_new_stream = frame.epoch() != last_.epoch;
    if (is_new_stream) say(gap + "the stream restarted");
    if (const int64_t away_ns = outage_ns(last_, frame.info()); away_ns > 0) {
      say(gap + "the camera was away for " + seconds_text(away_ns));
      ++outages_;
      away_ns_ += away_ns;
    }
    if (frame.skipped() > 0) {
      const char* cause =
          is_new_stream ? "at the restart" : "because writing fell behind by more than --backlog";
      say(gap + to_string(frame.skipped()) + " skipped, " + cause);
      skipped_ += frame.skipped();
    }
    if (is_new_stream) return;
    if (const uint64_t dropped = dropped_between(last_, frame.info()); dropped > 0) {
      say(gap + to_string(dropped) + " dropped by the camera");
      dropped_ += dropped;
    }
  }

  std::string times_of(const framecast::Frame& frame) const {
    return to_string(frames_) + "," + to_string(frame.epoch()) + "," + to_string(frame.sequence()) + "," +
           to_string(frames_ > 0 ? frame.skipped() : 0) + "," + to_string(frame.driver_sequence()) + "," +
           to_string(frame.timestamp_ns()) + "," + to_string(frame.realtime_ns()) + "\n";
  }

  OutputFile pixels_;
  std::optional<OutputFile> times_;
  const int64_t goal_;  // 0 for a recording without one
  const framecast_frame_info first_;
  std::string shape_;
  std::string header_;  // empty for a raw file
  Y4mClock clock_;
  std::string scratch_;
  framecast_frame_info last_{};
  int64_t frames_ = 0, outages_ = 0, away_ns_ = 0;
  uint64_t bytes_ = 0, skipped_ = 0, dropped_ = 0;
};

}  // namespace

void record(StreamRequest request, Recording recording) {
  refuse_terminal(recording.path);
  request.options.set("mode", "ordered").set("backlog", to_string(recording.backlog)).set("hold", "1");
  recording.y4m = recording.y4m || is_y4m_name(recording.path);
  // A bare camera is known to be RGBA, so no frame need be spent on finding that out.
  if (recording.y4m && !request.states_format && request.name.find('/') == std::string::npos) {
    request.options.set("format", "nv12");
  }
  Stream stream(request);
  std::optional<framecast::Frame> frame = recording.y4m ? stream.first_as(y4m_holds, "nv12") : stream.first();

  // Only now, so that a stream without frames costs no existing file.
  Recorder recorder(recording, *frame);
  const bool on_terminal = can_redraw(STDERR_FILENO);
  const auto start = std::chrono::steady_clock::now();
  auto progress_due = start;
  try {
    while (frame) {
      recorder.add(*frame);
      frame.reset();
      if (const auto now = std::chrono::steady_clock::now(); on_terminal && now >= progress_due) {
        show_progress(recorder.progress(now - start));
        progress_due = now + kProgressPeriod;
      }
      if (recorder.frames() != recording.frames) frame = stream.next();
    }
    recorder.close();
  } catch (const std::exception&) {
    say(recorder.summary());
    throw;
  }
  say(recorder.summary());
  if (recorder.frames() < recording.frames) {
    throw std::runtime_error("stopped before " + to_string(recording.frames) + " frames had come");
  }
}

}  // namespace fc::cli
