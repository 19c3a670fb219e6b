#include "commands.hpp"
#include "output_file.hpp"
#include "terminal.hpp"

namespace fc::cli {
namespace {

using std::to_string;

std::string shape_of(const framecast::Frame& frame) {
  return to_string(frame.width()) + "x" + to_string(frame.height()) + " " + std::string(frame.format());
}

// The frame's rows end to end: in place if they already are, else gathered in `scratch`.
std::string_view unpadded(const framecast::Frame& frame, std::string& scratch) {
  const auto pixels = [&](size_t plane) { return reinterpret_cast<const char*>(frame.data(plane)); };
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

class Recorder {
 public:
  Recorder(const Recording& recording, const framecast::Frame& first)
      : pixels_(recording.path), shape_(shape_of(first)) {
    if (recording.timestamps_path.empty()) return;
    times_.emplace(recording.timestamps_path);
    if (times_->is_same_as(pixels_)) throw UsageError("-o and --timestamps name the same file");
    times_->write("frame,epoch,sequence,skipped,driver_sequence,timestamp_ns,realtime_ns\n");
  }

  void add(const framecast::Frame& frame) {
    if (shape_of(frame) != shape_) {
      throw std::runtime_error("the stream changed to " + shape_of(frame) + ", and a raw file has one size");
    }
    if (frames_ > 0) report_gap(frame);
    pixels_.write(unpadded(frame, scratch_));
    try {
      if (times_) times_->write(times_of(frame));
    } catch (const std::exception&) {
      pixels_.undo();  // keeps the two files in step
      throw;
    }
    last_ = frame.info();
    ++frames_;
  }

  void close() {
    pixels_.close();
    if (times_) times_->close();
  }

  int64_t frames() const { return frames_; }

  std::string summary() const {
    return "recorded " + to_string(frames_) + " frames of " + shape_ + "; " + to_string(skipped_) +
           " skipped, " + to_string(dropped_) + " dropped by the camera";
  }

 private:
  void report_gap(const framecast::Frame& frame) {
    const std::string gap = "gap before frame " + to_string(frames_) + ": ";
    if (frame.epoch() != last_.epoch) {
      say(gap + "the stream restarted");
      return;
    }
    if (frame.skipped() > 0) {
      say(gap + to_string(frame.skipped()) + " skipped, because writing fell behind by more than --backlog");
      skipped_ += frame.skipped();
    }
    // Frames that were never published leave no hole in `sequence`.
    const uint64_t expected = last_.driver_sequence + frame.skipped() + 1;
    if (frame.driver_sequence() > expected) {
      say(gap + to_string(frame.driver_sequence() - expected) + " dropped by the camera");
      dropped_ += frame.driver_sequence() - expected;
    }
  }

  std::string times_of(const framecast::Frame& frame) const {
    return to_string(frames_) + "," + to_string(frame.epoch()) + "," + to_string(frame.sequence()) + "," +
           to_string(frames_ > 0 ? frame.skipped() : 0) + "," + to_string(frame.driver_sequence()) + "," +
           to_string(frame.timestamp_ns()) + "," + to_string(frame.realtime_ns()) + "\n";
  }

  OutputFile pixels_;
  std::optional<OutputFile> times_;
  std::string shape_, scratch_;
  framecast_frame_info last_{};
  int64_t frames_ = 0;
  uint64_t skipped_ = 0, dropped_ = 0;
};

}  // namespace

void record(StreamRequest request, const Recording& recording) {
  refuse_terminal(recording.path);
  request.options.set("mode", "ordered").set("backlog", to_string(recording.backlog)).set("hold", "1");
  Stream stream(request);
  auto frame = stream.next();
  if (!frame) throw std::runtime_error("stopped before a frame came");

  // Only now, so that a stream without frames costs no existing file.
  Recorder recorder(recording, *frame);
  try {
    while (frame) {
      recorder.add(*frame);
      frame.reset();
      if (recorder.frames() != recording.frames) frame = stream.next();
    }
    recorder.close();
  } catch (const std::exception&) {
    if (recorder.frames() > 0) say(recorder.summary());
    throw;
  }
  say(recorder.summary());
  if (recorder.frames() < recording.frames) {
    throw std::runtime_error("stopped before " + to_string(recording.frames) + " frames had come");
  }
}

}  // namespace fc::cli
