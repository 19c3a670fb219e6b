#include "daemon/capture/replay/replay_origin.hpp"

#include "core/pulse.hpp"
#include "daemon/capture/file/clip.hpp"
#include "daemon/capture/replay/replay_source.hpp"
#include "daemon/frame/jpeg.hpp"

namespace fc {
namespace {

constexpr Rate kRateOfUnknownRecording{30, 1};

struct SearchStopped {};

// Shows that the thread is alive while it searches a long file, and ends the search if `stop` is set.
recording::Tick ticks_until(const Event& stop) {
  return [&stop, looked_ns = now_ns()]() mutable {
    constexpr int64_t kLookPeriod = 50 * kMillisecond;
    if (now_ns() - looked_ns < kLookPeriod) return;
    looked_ns = now_ns();
    if (Pulse::wait(stop, looked_ns)) throw SearchStopped();
  };
}

// A bag of ROS's logs a frame as it arrives. Its stamp tells the capture, unless that is on another clock.
int64_t delay_of(const recording::RecordedFrame& frame) {
  const int64_t delay_ns = frame.log_time_ns - frame.stamp_ns;
  return delay_ns > 0 && delay_ns < kSecond ? delay_ns : 0;
}

}  // namespace

SourceMode ReplayOrigin::mode_of(const recording::RecordedFrame& frame) const {
  TextOptions keys(frame.description.begin(), frame.description.end());
  const std::optional<ImageLayout> decoded =
      is_recorded_jpeg(frame) ? jpeg_layout(bytes_of(frame.bytes), frame.bytes.size()) : std::nullopt;
  if (decoded) keys.emplace_back("size", to_string(decoded->size));
  try {
    return described_mode(config_, read_frame_description(keys));
  } catch (const ConfigError& error) {
    throw SourceDown("bad_file", quote(bag_->path()) + " has frames that no camera gives: " + error.what());
  }
}

void ReplayOrigin::rewind() { reader_.emplace(bag_->file(), camera_); }

void ReplayOrigin::begin(const recording::Tick& tick) {
  bag_.emplace(config_.location, tick);
  camera_ = bag_->read([&] { return recording::find_camera(bag_->catalog(), config_.topic); });
  rewind();
  const auto next = [&] { return bag_->read([&] { return reader_->next(0, tick); }); };
  std::optional<recording::RecordedFrame> first = next();
  while (first && is_broken_jpeg(*first)) first = next();
  if (!first)
    throw SourceDown("bad_file", quote(bag_->path()) + " has no whole frame on " + quote(camera_.topic));
  const Rate rate = mode_of(*first).fps.value_or(kRateOfUnknownRecording);
  rewind();
  timeline_ = join_timeline(*bag_, config_.loop, rate.period_ns());
  lap_start_ns_ = timeline_->start_ns;
}

// Empty at the end of the file.
std::optional<ReplayOrigin::Upcoming> ReplayOrigin::read_on(const recording::Tick& tick) {
  const int64_t first_ns = bag_->catalog().first_ns;
  const int64_t played_ns = now_ns() - kLatestFileFrame - lap_start_ns_;
  std::optional<recording::RecordedFrame> frame =
      bag_->read([&] { return reader_->next(first_ns + std::max<int64_t>(played_ns, 0), tick); });
  const uint64_t passed = reader_->take_passed();
  if (has_played_) drops_.add(Drop::kLate, passed);
  if (!frame) return std::nullopt;
  const int64_t due_ns = lap_start_ns_ + std::min(frame->log_time_ns - first_ns, timeline_->lap_ns);
  const int64_t captured_ns = due_ns - delay_of(*frame);
  return Upcoming{std::move(*frame), due_ns, captured_ns};
}

const ReplayOrigin::Upcoming* ReplayOrigin::upcoming(const Event& stop) {
  try {
    const recording::Tick tick = ticks_until(stop);
    if (!timeline_) begin(tick);
    while (!upcoming_) {
      upcoming_ = read_on(tick);
      if (upcoming_) break;
      // The last frame has its time too, so that subscribers can take it.
      const int64_t lap_ns = timeline_->lap_ns;
      if (!config_.loop && Pulse::wait(stop, lap_start_ns_ + lap_ns)) return nullptr;
      if (!config_.loop) throw end_of(config_);
      if (Pulse::wait(stop, lap_start_ns_))
        return nullptr;  // in case no frame lies in the span that the file states
      lap_start_ns_ += lap_ns * std::max<int64_t>(1, (now_ns() - kLatestFileFrame - lap_start_ns_) / lap_ns);
      rewind();
    }
  } catch (const SearchStopped&) {
    return nullptr;
  }
  has_played_ = true;
  return &*upcoming_;
}

std::unique_ptr<Source> ReplayOrigin::open(const Event& stop) {
  const Upcoming* first = upcoming(stop);
  for (; first && is_broken_jpeg(first->frame); first = upcoming(stop)) {
    drops_.add(Drop::kCorrupt);
    pass();
  }
  if (!first) return nullptr;
  return std::make_unique<ReplaySource>(*this, drops_, mode_of(first->frame), first->frame);
}

void ReplayOrigin::close(const std::string& /*code*/, const std::string& /*reason*/) {
  upcoming_.reset();
  reader_.reset();
  timeline_.reset();
  bag_.reset();
  has_played_ = false;
}

}  // namespace fc
