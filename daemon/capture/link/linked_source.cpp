#include "daemon/capture/link/linked_source.hpp"

#include "daemon/frame/jpeg.hpp"
#include "daemon/memory/needs.hpp"
#include "ipc/ring/description.hpp"

namespace fc {
namespace {

SourceMode mode_of_offer(const CameraConfig& config, const Offer& offer) {
  SourceMode mode = described_mode(config, offer.description);
  mode.decoder = offer.decoder;
  return mode;
}

// Networks and simulators pause for longer than devices do.
int64_t usual_linked_stall_timeout(const SourceMode& mode) {
  return std::max(5 * kSecond, mode.fps ? 5 * mode.fps->period_ns() : 0);
}

Json answer_for(const SourceMode& mode) {
  framecast_frame_info info{};
  describe_layout(mode.is_jpeg() ? ImageLayout{PixelFormat::kMjpeg, mode.layout.size} : mode.layout,
                  mode.jpeg_bytes, info);
  Json planes = Json::array();
  for (uint32_t p = 0; p < info.plane_count; ++p) {
    const framecast_plane& plane = info.planes[p];
    planes.push_back({{"offset", plane.offset},
                      {"stride", plane.stride},
                      {"row_bytes", plane.row_bytes},
                      {"rows", plane.rows}});
  }
  return {{"ok", true},
          {"buffers", kCaptureBuffers},
          {"buffer_bytes", round_up_to_page(info.size)},
          {"format", std::string(info.format)},
          {"width", info.width},
          {"height", info.height},
          {"size", info.size},
          {"planes", planes},
          {"sample_type", info.sample_type},
          {"sample_bits", info.sample_bits},
          {"sample_storage_bits", info.sample_storage_bits}};
}

}  // namespace

LinkedSource::LinkedSource(const CameraConfig& config, DropCounts& drops, Intake& intake)
    : drops_(drops),
      intake_(intake),
      is_live_(intake.offer().value().is_live),
      mode_(mode_of_offer(config, intake.offer().value())),
      frame_bytes_(mode_.is_jpeg() ? mode_.jpeg_bytes : mode_.layout.bytes),
      stall_timeout_ns_(config.stall_timeout_ns.value_or(usual_linked_stall_timeout(mode_))),
      clock_(mode_.fps, std::nullopt),
      meter_(mode_.fps) {}

bool LinkedSource::start(const BufferSupply& /*supply*/) {
  buffers_ = SharedMemory("framecast-loans", kCaptureBuffers * round_up_to_page(frame_bytes_),
                          SharedMemory::Peers::kWrite, SharedMemory::Pages::kCommitted);
  jpeg_.reserve(mode_.jpeg_bytes);
  intake_.accept(answer_for(mode_), buffers_);
  return false;
}

// Returns false if `stop` is set.
bool LinkedSource::await_frame(const Event& stop) {
  const bool waits_for_ever = is_paused_ || stall_timeout_ns_ == kNever;
  const Intake::News news = intake_.await(stop, waits_for_ever ? kNever : now_ns() + stall_timeout_ns_);
  if (news == Intake::News::kOffer) throw change_of_mode();
  if (news != Intake::News::kSilence) return news == Intake::News::kFrame;
  const std::string silence = " has given no frame for " +
                              format_number(static_cast<double>(stall_timeout_ns_) / kSecond) +
                              " s; if it may pause, set stall_timeout";
  if (intake_.sender().is_player()) throw SourceDown("stalled", printable(mode_.device) + silence);
  // A simulator that has been paused keeps its camera.
  throw StreamFault("stalled", "the publisher" + silence, CameraState::kNoSignal);
}

void LinkedSource::check(const FrameNote& note) const {
  if (note.buffer >= kCaptureBuffers)
    throw intake_.sender().misbehaved("it sent buffer " + std::to_string(note.buffer) +
                                      ", which it was not lent");
  const bool suits = mode_.is_jpeg() ? note.bytes <= frame_bytes_ : note.bytes == frame_bytes_;
  if (suits) return;
  throw intake_.sender().misbehaved("it sent a frame of " + std::to_string(note.bytes) + " bytes, where " +
                                    std::to_string(frame_bytes_) + " were agreed");
}

Stamp LinkedSource::stamp_of(const FrameNote& note) {
  const Clocks now = Clocks::now();
  const FrameClock::Time time = clock_.place(note.timestamp_ns, now);
  meter_.add(time.ns);
  return {time.ns, now.monotonic_ns, note.stream_ns, sequence_++, time.source, meter_.rate()};
}

// A publisher waits for its buffers, so it needs to lose none.
bool LinkedSource::is_overtaken(const Stamp& stamp) const {
  const bool is_too_old = is_live_ || stamp.dequeued_ns - stamp.timestamp_ns > kLatestFileFrame;
  return intake_.sender().is_player() && is_too_old && intake_.is_frame_next();
}

// Empty for a JPEG that is none.
std::optional<Picture> LinkedSource::picture_of(const FrameNote& note) {
  const uint8_t* bytes = buffers_.data() + note.buffer * round_up_to_page(frame_bytes_);
  if (!mode_.is_jpeg()) return Picture{const_view_of(mode_.layout, bytes)};
  jpeg_.assign(bytes, bytes + note.bytes);
  const JpegSpan span = find_jpeg(jpeg_.data(), jpeg_.size());
  if (span.length == 0) return std::nullopt;
  return jpeg_picture(jpeg_.data() + span.start, span.length, mode_.layout.size);
}

std::optional<Captured> LinkedSource::next(const Event& stop) {
  for (;;) {
    if (held_) intake_.give_back(*std::exchange(held_, std::nullopt));
    if (!await_frame(stop)) return std::nullopt;
    is_paused_ = false;
    const FrameNote& note = held_.emplace(intake_.note());
    check(note);
    const Stamp stamp = stamp_of(note);
    if (is_overtaken(stamp)) {
      drops_.add(Drop::kLate);
    } else if (const std::optional<Picture> picture = picture_of(note)) {
      return Captured{view_->seal(*picture, /*keepable=*/false), {}, stamp};
    } else {
      drops_.add(Drop::kCorrupt);
    }
  }
}

}  // namespace fc
