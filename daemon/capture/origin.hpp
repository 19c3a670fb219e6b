// Where frames come from that describe themselves: a publisher, GStreamer or a recording.
#pragma once

#include "daemon/capture/source.hpp"

namespace fc {

// A Source has one mode. An origin outlasts it, so that the frames can change their mode and go on. It
// belongs to the camera's thread.
class Origin {
 public:
  virtual ~Origin() = default;

  // Null if `stop` was set first. Throws SourceDown. It goes on where the last source ended, unless close()
  // has been called since.
  virtual std::unique_ptr<Source> open(const Event& stop) = 0;
  // The last source has gone, or could not start. The arguments are the camera's reason_code and reason.
  virtual void close(const std::string& code, const std::string& reason) = 0;
};

// What a source throws when the next frame has another mode.
inline SourceDown change_of_mode() {
  return {"source_changed", "the frames have a new size, format, rate or colour tag", CameraState::kStarting};
}

// The mode of frames that read_frame_description() gave as `described`. Keys of `config` override it. Throws
// SourceDown if `config` states another size or format.
SourceMode described_mode(const CameraConfig& config, const CameraConfig& described);

}  // namespace fc
