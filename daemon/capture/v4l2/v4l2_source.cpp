#include "daemon/capture/v4l2/v4l2_source.hpp"

#include <algorithm>

#include "core/pulse.hpp"
#include "core/text.hpp"
#include "daemon/capture/v4l2/input.hpp"
#include "daemon/capture/v4l2/tegra.hpp"

namespace fc {
namespace {

// Tegra returns a damaged buffer every 2.5 s while it waits for a trigger. More than that is a stream of
// them.
constexpr int64_t kFaultsASecond = 2;

int64_t usual_stall_timeout(const SourceMode& mode) {
  return std::max(2 * kSecond, mode.fps ? 5 * mode.fps->period_ns() : 0);
}

int64_t stall_timeout(const CameraConfig& config, const SourceMode& mode) {
  return config.stall_timeout_ns.value_or(usual_stall_timeout(mode));
}

const char* describe_fault(Drop fault) {
  if (fault == Drop::kShort) return "they have fewer bytes than its format needs";
  if (fault == Drop::kCorrupt) return "they hold no JPEG";
  return fault == Drop::kField ? "their fields do not pair up" : "its driver flags them as errors";
}

Device with_controls(Device device, ControlKeeper& controls) {
  controls.prepare(device);
  return device;
}

}  // namespace

V4l2Source::V4l2Source(const CameraConfig& config, Device device, VideoSystem& system, DropCounts& drops,
                       ControlKeeper& controls)
    : config_(config),
      drops_(drops),
      controls_(controls),
      start_patience_ns_(system.start_patience_ns()),
      device_(with_controls(select_input(std::move(device), config), controls)),
      watch_(device_),
      signal_(lock_signal(device_, config.standard.has_value())),
      negotiated_(negotiate(device_, config, signal_, controls)),
      clock_(negotiated_.mode.fps, is_tegra(device_) ? system.tegra_clock_offset_ns() : std::nullopt),
      rate_meter_(negotiated_.mode.fps) {
  if (is_tegra(device_) && !config.sample_shift) guess_tegra_shift(system.tegra_chip(), negotiated_.mode);
  if (is_bayer(negotiated_.mode.layout.format)) sensor_.emplace(device_, controls);
}

std::optional<DriverTraits> V4l2Source::driver() const {
  const std::string name = device_.driver(), bus = text_of(device_.capability().bus_info);
  DriverTraits traits{name, name + " " + text_of(device_.capability().card) + " " + bus};
  traits.own_buffers_uncached = is_tegra(device_);
  // A USB driver puts each frame together out of its transfers, and these two others have no hardware.
  traits.writes_with_cpu =
      name == "uvcvideo" || bus.rfind("usb-", 0) == 0 || name == "vivid" || name == "v4l2 loopback";
  return traits;
}

bool V4l2Source::start(const BufferSupply& supply) {
  controls_.prepare(device_);  // again: setting the format resets some, and changes the range of others
  begin_run();
  queue_.emplace(device_, negotiated_, supply);
  apply_controls();
  return true;
}

void V4l2Source::restart() {
  begin_run();
  queue_->restart();
  apply_controls();
}

void V4l2Source::apply_controls() {
  controls_.apply(device_);
  if (sensor_) sensor_->count_start();
}

LossCounter::Evidence V4l2Source::loss_evidence() const {
  if (!is_tegra(device_)) return LossCounter::Evidence::kSequence;
  const bool may_pause = stall_timeout(config_, mode()) > usual_stall_timeout(mode());
  return may_pause ? LossCounter::Evidence::kTimeWithPauses : LossCounter::Evidence::kTime;
}

void V4l2Source::begin_run() {
  losses_.emplace(loss_evidence(), mode().fps);
  rate_meter_.skip();
  if (lone_field_) drops_.add(Drop::kField);
  lone_field_.reset();
  patience_ns_ = std::max(start_patience_ns_, stall_timeout(config_, mode()));
  faults_ = 0;
}

// Empties the driver's queue, so that latency cannot build when conversion falls behind.
std::optional<V4l2Source::Held> V4l2Source::take_newest() {
  std::optional<Held> newest;
  for (int turn = 0; turn < VIDEO_MAX_FRAME; ++turn) {
    std::optional<BufferQueue::Filled> filled = queue_->dequeue();
    if (!filled) break;
    std::optional<Held> whole = complete_frame(std::move(*filled));
    if (whole) rate_meter_.add(whole->first.timestamp_ns > 0 ? whole->first.timestamp_ns : now_ns());
    if (whole && newest) drops_.add(Drop::kLate);
    if (whole) newest = std::move(whole);
    queue_->requeue_free();
  }
  return newest;
}

// Returns the frame that this buffer holds or completes, if any.
std::optional<V4l2Source::Held> V4l2Source::complete_frame(BufferQueue::Filled filled) {
  const std::optional<int64_t> stamp = filled.fault ? std::nullopt : std::optional(filled.timestamp_ns);
  const uint64_t lost = losses_->lost_before(filled.sequence, stamp, now_ns());
  drops_.add(Drop::kDriver, lost);
  if (lost > 0) rate_meter_.skip();
  if (filled.fault) {
    reject(*filled.fault);
    return std::nullopt;
  }
  if (mode().stored_fields == FieldLayout::kAlternate) return pair_field(std::move(filled));
  return Held{std::move(filled)};
}

std::optional<V4l2Source::Held> V4l2Source::pair_field(BufferQueue::Filled field) {
  const bool top_first = mode().fields == FieldOrder::kTopFirst;
  const bool is_earlier = field.field == (top_first ? V4L2_FIELD_TOP : V4L2_FIELD_BOTTOM);
  const bool is_later = field.field == (top_first ? V4L2_FIELD_BOTTOM : V4L2_FIELD_TOP);
  std::optional<BufferQueue::Filled> first = std::exchange(lone_field_, std::nullopt);
  if (first && is_later && are_partners(*first, field))
    return Held{std::move(*first), std::move(field.frame)};
  if (first) reject(Drop::kField);
  if (is_earlier) {
    lone_field_ = std::move(field);
  } else {
    reject(Drop::kField);
  }
  return std::nullopt;
}

// Partners share a sequence number. Some drivers' numbers stand still, so partners must also be less than a
// frame apart, which a field and the next frame's never are.
bool V4l2Source::are_partners(const BufferQueue::Filled& first, const BufferQueue::Filled& second) const {
  if (first.sequence != second.sequence) return false;
  const uint64_t gap_ns = static_cast<uint64_t>(second.timestamp_ns) - first.timestamp_ns;
  return !mode().fps || gap_ns < static_cast<uint64_t>(mode().fps->period_ns());
}

void V4l2Source::reject(Drop cause) {
  ++faults_;
  last_fault_ = cause;
  rate_meter_.skip();
  drops_.add(cause);
}

// Comes after the dequeue: a receiver that has lost its signal goes on filling buffers with unflagged noise.
void V4l2Source::check_source(bool holding_frame) {
  try {
    watch_.poll([&] {
      if (still_carries(device_, signal_) && read_format(device_) == negotiated_.format) return;
      throw SourceDown("source_changed", printable(device_.path()) + " has changed its signal or format",
                       CameraState::kStarting);
    });
  } catch (const SourceDown& down) {
    if (holding_frame && down.state() != CameraState::kOffline) drops_.add(Drop::kSignal);
    throw;
  }
}

void V4l2Source::fail_stalled(int64_t waited_ns) const {
  const std::string span = " for " + format_number(static_cast<double>(waited_ns) / kSecond) + " s";
  const std::string what = faults_ > 0
                               ? " has given only damaged frames" + span + ": " +
                                     describe_fault(last_fault_) + "; check its cable and signal"
                               : " has given no frame" + span + "; if it is triggered, set stall_timeout";
  throw StreamFault("stalled", printable(device_.path()) + what);
}

std::optional<Captured> V4l2Source::next(const Event& stop) {
  for (const int64_t start = now_ns();;) {
    Pulse::beat();
    queue_->requeue_free();
    const int64_t left = patience_ns_ - (now_ns() - start);
    const std::optional<int> events =
        device_.node().wait(stop, now_ns() + std::min(left, ChangeWatch::kLongestInterval));
    if (!events) return std::nullopt;
    std::optional<Held> held = take_newest();
    const Clocks now = Clocks::now();
    check_source(held.has_value());
    if (held) {
      BufferQueue::Filled& filled = held->first;
      patience_ns_ = stall_timeout(config_, mode());
      faults_ = 0;
      const FrameClock::Time time = clock_.place(filled.timestamp_ns, now);
      const Stamp stamp{time.ns,         now.monotonic_ns, filled.timestamp_ns,
                        filled.sequence, time.source,      rate_meter_.rate()};
      return Captured{std::move(filled.frame), std::move(held->second), stamp};
    }
    if (*events & (POLLERR | POLLHUP)) device_.fail("poll", (*events & POLLHUP) ? ENODEV : EIO);
    if (left <= 0) fail_stalled(patience_ns_);
    // However long a camera may pause, it may not stream damaged frames for ever.
    const int64_t waited_ns = now.monotonic_ns - start;
    const bool streams_faults = static_cast<int64_t>(faults_) > kFaultsASecond * (1 + waited_ns / kSecond);
    if (waited_ns > start_patience_ns_ && streams_faults) fail_stalled(start_patience_ns_);
  }
}

}  // namespace fc
