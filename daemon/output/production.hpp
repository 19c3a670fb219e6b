// From a picture to the published frames of some outputs. Nothing here allocates once it is made.
#pragma once

#include "daemon/capture/source.hpp"
#include "daemon/output/context.hpp"

namespace fc {

class Output;

// What a camera's outputs are made from, for one run of its source.
struct Feed {
  Feed(const CameraConfig& config, SourceMode source_mode);

  SourceMode mode;
  Deinterlace deinterlace;
  int passes;        // 2 with field_rate
  int64_t field_ns;  // from the first field to the second

  // Whether `spec` needs a picture taken at `timestamp_ns`, after one at `previous_ns`.
  bool needs(const OutputSpec& spec, int64_t previous_ns, int64_t timestamp_ns) const;
  bool due(const OutputSpec& spec, int64_t previous_ns, int64_t timestamp_ns, int pass) const;
  // The rate of its frames, if it is known.
  std::optional<Rate> rate_of(const OutputSpec& spec) const;
};

// Belongs to one thread at a time.
class Production {
 public:
  enum class Outcome { kNothingDue, kPublished, kSpoiled };

  // `intact` is asked between a conversion and its publication.
  Production(const Context& context, Feed feed, Converter::Terms terms, std::function<bool()> intact);

  const Feed& feed() const { return feed_; }
  // As those of Converter.
  void load(const Picture& picture) { converter_.load(picture); }
  void forget() { converter_.forget(); }
  // Makes the loaded picture's frame, or with field_rate one of its two, for those outputs that are due.
  Outcome publish(const std::vector<Output*>& outputs, Captured captured, int64_t previous_ns, int pass);

 private:
  void begin(Output& output, const Captured& captured);
  bool finish(const Captured& captured, int pass);
  framecast_frame_info describe(const Target& target, const Captured& captured) const;

  const Context context_;
  const Feed feed_;
  const std::function<bool()> intact_;
  Converter converter_;
  std::vector<Output*> begun_;
  std::vector<Target> targets_, converted_;
};

}  // namespace fc
