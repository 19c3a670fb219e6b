// What the camera loop asks of a device, a file or a pattern.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <string_view>

#include "daemon/convert/converter.hpp"

namespace fc {

enum class CameraState { kStarting, kStreaming, kNoSignal, kOffline, kIdle };

// Ends one run of a source. The camera loop reports it, waits, and opens the source again.
class SourceDown : public std::runtime_error {
 public:
  // `code` is a stable word for programs; docs/reliability.md lists them.
  SourceDown(const char* code, const std::string& reason, CameraState state = CameraState::kOffline)
      : std::runtime_error(reason), code_(code), state_(state) {}
  const char* code() const { return code_; }
  bool is(std::string_view code) const { return code == code_; }
  CameraState state() const { return state_; }

 private:
  const char* code_;
  CameraState state_;
};

// Trouble that Source::restart() may cure.
class StreamFault : public SourceDown {
 public:
  using SourceDown::SourceDown;
};

enum class Drop {
  kDriver,   // lost before it reached the daemon
  kLate,     // passed over for a newer one
  kDamaged,  // flagged as bad, or changed while it was read
  kShort,    // fewer bytes than a picture
  kSignal,   // captured as the signal went or changed
  kCorrupt,  // a JPEG that does not decode
  kField,    // a field whose partner was lost
};
constexpr const char* kDropNames[] = {"driver", "late", "damaged", "short", "signal", "corrupt", "field"};

class DropCounts {
 public:
  void add(Drop cause, uint64_t count = 1) { counts_[static_cast<size_t>(cause)] += count; }
  uint64_t operator[](size_t cause) const { return counts_[cause]; }

 private:
  std::array<std::atomic<uint64_t>, std::size(kDropNames)> counts_{};
};

// The colour space in force, and who chose each half: a FRAMECAST_ORIGIN_* value.
struct ColourChoice {
  Colour colour;
  uint8_t matrix_origin = FRAMECAST_ORIGIN_DEFAULT, range_origin = FRAMECAST_ORIGIN_DEFAULT;
};

// What a source says of its own colour.
struct ColourTags {
  std::optional<Matrix> matrix;
  std::optional<Range> range;
};

// The configuration beats the source's tags, which beat the rule for untagged video.
ColourChoice choose_colour(const CameraConfig& config, ColourTags tags, const ImageLayout& layout);

enum class FieldOrder : uint8_t {  // the values are those of the public API
  kProgressive,
  kTopFirst,
  kBottomFirst,
};

// What the source really delivers. `layout` is that of the pictures: decoded, and with both fields woven into
// one frame. `fps` counts those frames.
struct SourceMode : InputShape {
  FieldOrder fields = FieldOrder::kProgressive;
  ColourChoice colour;
  std::optional<Rate> fps;
  std::string device;  // the node or file that was opened
  std::string note;    // worth a line in the log
};

struct Captured {
  Picture picture;
  int64_t timestamp_ns, dequeued_ns, driver_timestamp_ns;
  uint64_t driver_sequence;
  uint8_t timestamp_source;  // FRAMECAST_TIMESTAMP_*
  // If the mode has jpeg_bytes: the frame as captured. `picture` is then unset until Source::decode().
  const uint8_t* jpeg = nullptr;
  size_t jpeg_size = 0;
};

using BufferLender = std::function<HostBuffer(size_t bytes)>;

// An open source. It belongs to the camera's thread, and reports any trouble by throwing SourceDown.
class Source {
 public:
  virtual ~Source() = default;

  virtual const SourceMode& mode() const = 0;
  // Returns whether pictures will lie in buffers from `lender`, which may be empty. It takes no more than
  // kCaptureBuffers pictures' worth.
  virtual bool start(const BufferLender& lender) = 0;
  // Takes back the last picture and waits for the next good one. Empty once `stop` is set.
  virtual std::optional<Captured> next(const Event& stop) = 0;
  // Sets the picture of a JPEG frame. False if it is corrupt. Called only when someone wants its pixels.
  virtual bool decode(Captured& /*captured*/) { return true; }
  // Starts again after a StreamFault, in the same mode and buffers.
  virtual void restart() {}
  // Whether the last picture stayed whole while it was read.
  virtual bool intact() { return true; }
};

// The mode of a file or a pattern.
SourceMode stated_mode(const CameraConfig& config, const ImageLayout& layout, ColourTags tags = {});

// Room for one picture, from `lender` unless that is empty.
HostBuffer picture_buffer(const BufferLender& lender, const SourceMode& mode);

// A picture that lies at the start of `buffer`.
Picture picture_in(const HostBuffer& buffer, const SourceMode& mode);

}  // namespace fc
