// What a camera reports about itself: to the log, to `status` and on its state topic.
#pragma once

#include "core/priority_mutex.hpp"
#include "daemon/frame/drops.hpp"
#include "daemon/health/picture_check.hpp"
#include "daemon/health/recent_times.hpp"
#include "daemon/health/state_log.hpp"
#include "ipc/protocol.hpp"
#include "ipc/server/publisher.hpp"

namespace fc {

// The camera's thread writes; any thread may call retire() and the methods after it.
class Health {
 public:
  Health(const std::string& camera, Publisher& publisher);

  DropCounts& drops() { return drops_; }

  // The source has started, but has given no frame yet.
  void opened(const SourceMode& mode, const CaptureOutcome& capture);
  // A good frame has been captured.
  void frame(int64_t now_ns);
  void published(int64_t latency_ns);
  void gpu_took(GpuTimes times);
  void tuned(const TuningReport& report);
  void decodes_with(const char* decoder, size_t threads);
  void down(CameraState state, const std::string& code, const std::string& reason);
  void picture(PictureState state, int64_t now_ns);
  // Logged now, and reported for as long as the camera lives.
  void warn(const std::string& warning);
  bool idle() const { return books_.state == CameraState::kIdle; }
  int64_t last_frame_ns() const { return books_.last_frame_ns; }

  // Ends the state topic. Unless another camera takes the name, its last message says that this one has gone.
  void retire(bool replaced);
  // The state, or what is wrong with the picture.
  const char* in_a_word() const;
  // state, reason_code and reason.
  Json state() const;
  Json report() const;
  // That of the last opening.
  std::optional<SourceMode> mode() const;

 private:
  struct Books {
    CameraState state = CameraState::kStarting;
    std::string code = "starting", reason = "waiting for the first frame";
    int64_t state_since_ns = now_ns();
    std::optional<SourceMode> mode;
    CaptureOutcome capture;
    std::optional<TuningReport> tuning;
    uint64_t frames = 0, reconnects = 0;
    int64_t last_frame_ns = 0;
    double fps = 0;
    PictureState picture = PictureState::kUnknown;
    int64_t picture_since_ns = 0;
    std::vector<std::string> warnings;
    RecentTimes<1000> latencies;
    RecentTimes<100> gpu_works, gpu_waits;
    const char* decoder = "libjpeg";
    size_t decoder_threads = 1;
  };

  void enter(CameraState state, const std::string& code, const std::string& reason);
  static Json state_of(const Books& books);

  Topic topic_;
  DropCounts drops_;
  StateLog log_;
  // For the measured rate: the frame count and the time at the start of the present window.
  uint64_t window_frames_ = 0;
  int64_t window_ns_ = 0;
  bool lost_ = false;            // it has streamed, and then failed
  mutable PriorityMutex mutex_;  // the camera's thread needs it only to write
  Books books_;
};

}  // namespace fc
