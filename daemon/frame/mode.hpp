// What a source says about itself: its state, and the kind of frames that it delivers.
#pragma once

#include <framecast/framecast.h>

#include "config/config.hpp"

namespace fc {

enum class CameraState { kStarting, kStreaming, kNoSignal, kOffline, kIdle };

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

// The layouts that name no order follow the standard: only 525-line video sends its bottom field first.
FieldOrder order_of(FieldLayout layout, bool has_525_lines);

// For video whose standard is not known.
constexpr bool looks_like_525_lines(Size frame) { return frame.height == 480 || frame.height == 486; }

// What a camera's frames may show of its sample_shift.
enum class ShiftRule {
  kFixed,
  kByHighBits,  // it rises if the samples reach above their place
  kByAllBits,   // and also if their lowest bits hold nothing
};

// What the source really delivers. `layout` is that of the prepared pictures, which are decoded and have both
// fields woven into one frame. `fps` counts those frames.
struct SourceMode : InputShape {
  FieldLayout stored_fields = FieldLayout::kNone;  // how the fields lie as they are captured
  FieldOrder fields = FieldOrder::kProgressive;
  ColourChoice colour;
  std::optional<Rate> fps;
  std::string device;                 // the node or file that was opened
  std::string note;                   // worth a line in the log
  std::vector<std::string> warnings;  // where the driver has not done what the configuration states
  int sample_shift = 0;               // at the start
  ShiftRule shift_rule = ShiftRule::kFixed;
  std::string decoder;  // the GStreamer element that made the frames, if one did

  bool is_jpeg() const { return jpeg_bytes != 0; }
  // Whether kernels cannot read the frames as they are captured.
  bool needs_preparing() const { return is_jpeg() || !is_woven(stored_fields); }
};

// The mode of a file or a pattern.
SourceMode stated_mode(const CameraConfig& config, const ImageLayout& layout, ColourTags tags = {});

}  // namespace fc
