// What a camera reports about itself: to the log, to `status` and on its state topic.
#pragma once

#include <mutex>

#include "daemon/capture/source.hpp"
#include "ipc/protocol.hpp"
#include "ipc/server/publisher.hpp"

namespace fc {

// The camera's thread writes; any thread reads.
class Health {
 public:
  Health(const std::string& camera, Publisher& publisher);

  DropCounts& drops() { return drops_; }

  // The source has started, but has given no frame yet.
  void opened(const SourceMode& mode, bool lent_buffers);
  // A good frame has been captured.
  void frame(int64_t now_ns);
  void down(CameraState state, const std::string& code, const std::string& reason);

  // state, reason_code and reason.
  Json state() const;
  Json report() const;

 private:
  void enter(CameraState state, const std::string& code, const std::string& reason);
  void log_mode(const SourceMode& mode);

  const std::string camera_;
  Topic topic_;
  DropCounts drops_;
  bool warned_of_bt601_ = false;

  mutable std::mutex mutex_;
  CameraState state_ = CameraState::kStarting;
  std::string code_ = "starting", reason_ = "waiting for the first frame";
  std::optional<SourceMode> mode_;
  bool lent_buffers_ = false;
  uint64_t frames_ = 0;
  // For the measured rate: the frame count and the time at the start of the present window.
  uint64_t window_frames_ = 0;
  int64_t window_ns_ = 0;
  double fps_ = 0;
};

}  // namespace fc
