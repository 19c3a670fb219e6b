#include "daemon/output/production.hpp"

#include <algorithm>
#include <cstring>

#include "daemon/output/output.hpp"

namespace fc {
namespace {

constexpr Rate kUsualInterlacedRate{25, 1};

Deinterlace choose_deinterlace(const CameraConfig& config, const SourceMode& mode) {
  if (mode.fields == FieldOrder::kProgressive) return Deinterlace::kNone;
  if (config.deinterlace == DeinterlaceChoice::kWeave) return Deinterlace::kWeave;
  return config.deinterlace == DeinterlaceChoice::kBob ? Deinterlace::kBob : Deinterlace::kAdaptive;
}

bool by_fields(const Feed& feed, const OutputSpec& spec) { return feed.passes == 2 && spec.format; }

// Before `fps` thins it out.
std::optional<Rate> full_rate(const Feed& feed, const OutputSpec& spec) {
  const std::optional<Rate>& fps = feed.mode.fps;
  if (!fps || !by_fields(feed, spec)) return fps;
  return fps->seconds % 2 == 0 ? Rate{fps->frames, fps->seconds / 2} : Rate{fps->frames * 2, fps->seconds};
}

// A limit that the camera does not reach would only drop the frames that jitter across its grid.
bool thins_out(const OutputSpec& spec, std::optional<Rate> source) {
  return spec.fps && (!source || spec.fps->fps() < 0.995 * source->fps());
}

// Whether the rows of the result are still those of two fields, and which is the earlier.
uint8_t fields_of(const Target& target, FieldOrder order, Deinterlace deinterlace) {
  const auto& [source, orientation, placed] = target.shape->geometry;
  const bool woven = !target.spec->format || deinterlace == Deinterlace::kWeave;
  if (order == FieldOrder::kProgressive || !woven || source.height != placed.height ||
      orientation.transpose || orientation.mirror_y) {
    return FRAMECAST_FIELD_NONE;
  }
  const bool swapped = (source.y + placed.y) % 2 != 0;
  return (order == FieldOrder::kTopFirst) != swapped ? FRAMECAST_FIELD_INTERLACED_TB
                                                     : FRAMECAST_FIELD_INTERLACED_BT;
}

}  // namespace

Feed::Feed(const CameraConfig& config, SourceMode source_mode)
    : mode(std::move(source_mode)),
      deinterlace(choose_deinterlace(config, mode)),
      passes(config.field_rate && deinterlace != Deinterlace::kNone ? 2 : 1),
      field_ns(mode.fps.value_or(kUsualInterlacedRate).period_ns() / 2) {}

std::optional<Rate> Feed::rate_of(const OutputSpec& spec) const {
  return thins_out(spec, full_rate(*this, spec)) ? spec.fps : full_rate(*this, spec);
}

// With `fps`, a picture is due if it is the first of its tick. The grid is the clock's, so all cameras share
// it.
bool Feed::due(const OutputSpec& spec, int64_t previous_ns, int64_t timestamp_ns, int pass) const {
  if (pass == 1 && !by_fields(*this, spec)) return false;
  if (!thins_out(spec, full_rate(*this, spec))) return true;
  const int64_t before_ns = pass == 1 ? timestamp_ns : previous_ns + (by_fields(*this, spec) ? field_ns : 0);
  return spec.fps->tick_at(timestamp_ns + pass * field_ns) > spec.fps->tick_at(before_ns);
}

// A raw output needs the picture too, since only decoding shows whether a JPEG is corrupt.
bool Feed::needs(const OutputSpec& spec, int64_t previous_ns, int64_t timestamp_ns) const {
  return (spec.format && deinterlace == Deinterlace::kAdaptive) || due(spec, previous_ns, timestamp_ns, 0) ||
         due(spec, previous_ns, timestamp_ns, 1);
}

Production::Production(const Context& context, Feed feed, Converter::Terms terms,
                       std::function<bool()> intact)
    : context_(context),
      feed_(std::move(feed)),
      intact_(std::move(intact)),
      converter_(context.plan, feed_.mode.layout, terms, feed_.deinterlace) {
  begun_.reserve(kMaxOutputsPerCamera);
  for (auto* list : {&targets_, &converted_}) list->reserve(kMaxOutputsPerCamera);
}

Production::Outcome Production::publish(const std::vector<Output*>& outputs, Captured captured,
                                        int64_t previous_ns, int pass) {
  const int64_t timestamp_ns = captured.timestamp_ns;
  captured.timestamp_ns += pass * feed_.field_ns;
  Outcome outcome = Outcome::kNothingDue;
  for (Output* output : outputs) {
    const OutputSpec& spec = output->spec();
    if (!feed_.due(spec, previous_ns, timestamp_ns, pass) || (spec.format && !converter_.primed())) continue;
    begin(*output, captured);
    outcome = Outcome::kPublished;
    // A GPU takes them all in one wait. On the CPU none has to wait for those after it.
    if (!context_.plan.gpu && !finish(captured, pass)) return Outcome::kSpoiled;
  }
  return begun_.empty() || finish(captured, pass) ? outcome : Outcome::kSpoiled;
}

void Production::begin(Output& output, const Captured& captured) {
  begun_.push_back(&output);
  targets_.push_back(output.begin());
  if (captured.jpeg && !output.spec().format) {
    std::memcpy(targets_.back().buffer->memory.data(), captured.jpeg,
                std::min(captured.jpeg_size, feed_.mode.jpeg_bytes));
  } else {
    converted_.push_back(targets_.back());
  }
}

bool Production::finish(const Captured& captured, int pass) {
  converter_.convert(converted_, (feed_.mode.fields == FieldOrder::kBottomFirst) != (pass == 1) ? 1 : 0);
  const bool sound = !context_.poison.is_set() && intact_();
  for (size_t i = 0; sound && i < begun_.size(); ++i)
    begun_[i]->commit(describe(targets_[i], captured), std::min(captured.jpeg_size, feed_.mode.jpeg_bytes));
  begun_.clear();
  targets_.clear();
  converted_.clear();
  return sound;
}

framecast_frame_info Production::describe(const Target& target, const Captured& captured) const {
  const OutputSpec& spec = *target.spec;
  const SourceMode& mode = feed_.mode;
  Colour colour = mode.colour.colour;
  if (spec.format == PixelFormat::kNv12) colour = nv12_colour(mode.layout.format, colour);
  if (spec.format == PixelFormat::kGray) colour.range = Range::kFull;
  const std::optional<Rate> fps = feed_.rate_of(spec);

  framecast_frame_info info{sizeof info};
  info.matrix = static_cast<uint8_t>(colour.matrix);
  info.range = static_cast<uint8_t>(colour.range);
  info.matrix_origin = mode.colour.matrix_origin;
  info.range_origin = mode.colour.range_origin;
  info.field = fields_of(target, mode.fields, feed_.deinterlace);
  info.fps_numerator = fps ? fps->frames : 0;
  info.fps_denominator = fps ? fps->seconds : 0;
  info.timestamp_source = captured.timestamp_source;
  info.timestamp_ns = captured.timestamp_ns;
  info.realtime_ns = captured.timestamp_ns + (now_ns(CLOCK_REALTIME) - now_ns());
  info.dequeued_ns = captured.dequeued_ns;
  info.driver_timestamp_ns = captured.driver_timestamp_ns;
  info.driver_sequence = captured.driver_sequence;
  return info;
}

}  // namespace fc
