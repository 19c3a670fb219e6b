// What the camera loop asks of any source of frames.
#pragma once

#include <string_view>

#include "core/posix.hpp"
#include "core/text.hpp"
#include "daemon/capture/sensor.hpp"
#include "daemon/frame/drops.hpp"
#include "daemon/frame/frame.hpp"
#include "daemon/memory/capture_way.hpp"

namespace fc {

// Ends one run of a source. The camera loop reports it, waits, and opens the source again.
class SourceDown : public std::runtime_error {
 public:
  // `code` is a stable word for programs; docs/reference/reliability.md lists them.
  SourceDown(const char* code, const std::string& reason, CameraState state = CameraState::kOffline)
      : std::runtime_error(reason), code_(code), state_(state) {}
  const char* code() const { return code_; }
  bool is(std::string_view code) const { return code == code_; }
  CameraState state() const { return state_; }

 private:
  const char* code_;
  CameraState state_;
};

// For a source with `loop: false`. Its camera stays closed until it is restarted.
inline SourceDown end_of(const CameraConfig& config) {
  return {"ended", printable(config.location) + " has played to its end", CameraState::kIdle};
}

// Trouble that Source::restart() may cure.
class StreamFault : public SourceDown {
 public:
  using SourceDown::SourceDown;
};

// A file is worth playing whole, so a frame of one is passed over only if it is later than this.
constexpr int64_t kLatestFileFrame = 500 * kMillisecond;

// An open source. It belongs to the camera's thread, and reports any trouble by throwing SourceDown.
class Source {
 public:
  virtual ~Source() = default;

  virtual const SourceMode& mode() const = 0;
  // Empty for a source that has no driver, and so needs no trial.
  virtual std::optional<DriverTraits> driver() const { return std::nullopt; }
  // Borrows no more than kCaptureBuffers pictures' worth from `supply`. Returns false if it keeps to memory
  // of its own instead, which a driver never does. After a failure it may be called with another supply.
  virtual bool start(const BufferSupply& supply) = 0;
  // Waits for the next good frame. Empty once `stop` is set. By now the caller has dropped every frame that
  // is not keepable.
  virtual std::optional<Captured> next(const Event& stop) = 0;
  // Null unless it is a device that gives Bayer. It lasts as long as the source.
  virtual Sensor* sensor() { return nullptr; }
  // Starts again after a StreamFault, in the same mode and buffers.
  virtual void restart() {}
  // Whether the last picture stayed whole while it was read.
  virtual bool intact() { return true; }
};

}  // namespace fc
