// What a camera's outputs are made from during one run of its source, and when each of them is due.
#pragma once

#include "daemon/frame/mode.hpp"
#include "daemon/memory/needs.hpp"
#include "kernels/job.hpp"

namespace fc {

// The times of capture of a frame and of the frame before it.
struct Interval {
  int64_t previous_ns, timestamp_ns;
  std::optional<Rate> fps;  // at which frames come now, which need not be the mode's
};

struct Feed {
  Feed(const CameraConfig& config, SourceMode source_mode);

  SourceMode mode;
  Deinterlace deinterlace;
  int passes;        // 2 with field_rate, since each field then makes a frame
  int64_t field_ns;  // from the first field to the second
  bool swaps_red_blue;

  // Whether a conversion reads the picture before this one too.
  bool keeps_previous() const { return deinterlace == Deinterlace::kAdaptive; }
  // The field that a pass shows: 0 for the top one, and 1 for the bottom one.
  int shown_field(int pass) const;
  // How long the camera has for each pass.
  int64_t pass_period_ns() const;

  // Whether `spec` gives a frame in this pass.
  bool due(const OutputSpec& spec, Interval interval, int pass) const;
  // Whether it has any use for the picture, now or to compare the next one with.
  bool needs(const OutputSpec& spec, Interval interval) const;
  // The rate of its frames while the source's come at `fps`, if that is known.
  std::optional<Rate> rate_of(const OutputSpec& spec, std::optional<Rate> fps) const;
  // Whether its frames are the captured JPEGs, and so need no picture.
  bool passes_jpeg_on(const OutputSpec& spec) const { return mode.is_jpeg() && is_raw(spec); }
};

inline InputTerms input_terms(const CameraConfig& config, const Feed& feed) {
  return {feed.mode.layout, config.io, feed.mode.needs_preparing(), feed.keeps_previous(),
          source_bytes(config, feed.mode.layout, feed.mode.is_jpeg())};
}

// By the mode that the same source has had, if there is one, or else by the configuration alone.
std::optional<Forecast> forecast_of(const CameraConfig& config, const std::optional<SourceMode>& last_mode);

// Whether both give the same outputs from the same pictures.
bool operator==(const Feed& a, const Feed& b);

}  // namespace fc
