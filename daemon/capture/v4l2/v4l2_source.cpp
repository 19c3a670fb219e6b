#include "daemon/capture/v4l2/v4l2_source.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "daemon/capture/v4l2/tegra.hpp"

namespace fc {
namespace {

// A webcam can take two seconds to wake, and reopening it would only start that again.
constexpr int64_t kLeastStartPatience = 5 * kSecond;

int64_t stall_timeout(const CameraConfig& config, const SourceMode& mode) {
  return config.stall_timeout_ns.value_or(std::max(2 * kSecond, mode.fps ? 5 * mode.fps->period_ns() : 0));
}

}  // namespace

V4l2Source::V4l2Source(const CameraConfig& config, Device device, VideoSystem& system, DropCounts& drops)
    : config_(config),
      drops_(drops),
      device_(std::move(device)),
      watch_(device_),
      signal_(lock_signal(device_)),
      negotiated_(negotiate(device_, config, signal_)),
      clock_(negotiated_.mode.fps, is_tegra(device_) ? system.tegra_clock_offset_ns() : std::nullopt) {}

bool V4l2Source::start(const BufferLender& lender) {
  begin_run();
  if (lender) {
    try {
      queue_.emplace(device_, negotiated_, lender);
      return true;
    } catch (const SourceDown& down) {
      // Many drivers lack USERPTR, and some take only memory that is physically contiguous.
      if (config_.io == IoMethod::kUserptr) throw;
      negotiated_.mode.note =
          std::string("each frame is copied out of the driver's own buffers: ") + down.what();
    }
  }
  queue_.emplace(device_, negotiated_, nullptr);
  return false;
}

void V4l2Source::restart() {
  begin_run();
  queue_->restart();
}

void V4l2Source::begin_run() {
  losses_.emplace(is_tegra(device_) ? LossCounter::Evidence::kTime : LossCounter::Evidence::kSequence,
                  mode().fps);
  lent_.reset();
  patience_ns_ = std::max(kLeastStartPatience, stall_timeout(config_, mode()));
  faults_ = 0;
}

// Empties the driver's queue, so that latency cannot build when conversion falls behind.
std::optional<BufferQueue::Filled> V4l2Source::take_newest() {
  std::optional<BufferQueue::Filled> newest;
  for (int turn = 0; turn < VIDEO_MAX_FRAME; ++turn) {
    const std::optional<BufferQueue::Filled> filled = queue_->dequeue();
    if (!filled) break;
    const std::optional<int64_t> stamp = filled->fault ? std::nullopt : std::optional(filled->timestamp_ns);
    drops_.add(Drop::kDriver, losses_->lost_before(filled->sequence, stamp, now_ns()));
    faults_ += filled->fault ? 1 : 0;
    const std::optional<BufferQueue::Filled> passed = filled->fault ? filled : std::exchange(newest, filled);
    if (!passed) continue;
    drops_.add(passed->fault.value_or(Drop::kLate));
    queue_->requeue(passed->index);
  }
  return newest;
}

// Comes after the dequeue: a receiver that has lost its signal goes on filling buffers with unflagged noise.
void V4l2Source::check_source(bool holding_frame) {
  try {
    watch_.poll([&] {
      if (still_carries(device_, signal_) && read_format(device_) == negotiated_.format) return;
      throw SourceDown("source_changed", printable(device_.path()) + " has changed its signal or format",
                       CameraState::kStarting);
    });
  } catch (const SourceDown&) {
    if (holding_frame) drops_.add(Drop::kSignal);
    throw;
  }
}

void V4l2Source::fail_stalled() const {
  const std::string span = " for " + format_number(static_cast<double>(patience_ns_) / kSecond) + " s";
  const std::string what = faults_ > 0
                               ? " has given only damaged frames" + span + "; check its cable and signal"
                               : " has given no frame" + span + "; if it is triggered, set stall_timeout";
  throw StreamFault("stalled", printable(device_.path()) + what);
}

std::optional<Captured> V4l2Source::next(const Event& stop) {
  if (lent_) queue_->requeue(*std::exchange(lent_, std::nullopt));
  for (const int64_t start = now_ns();;) {
    const int64_t left = patience_ns_ - (now_ns() - start);
    const std::optional<int> events =
        device_.node().wait(stop, now_ns() + std::min(left, ChangeWatch::kLongestInterval));
    if (!events) return std::nullopt;
    const std::optional<BufferQueue::Filled> filled = take_newest();
    const Clocks now = Clocks::now();
    check_source(filled.has_value());
    if (filled) {
      lent_ = filled->index;
      patience_ns_ = stall_timeout(config_, mode());
      faults_ = 0;
      const FrameClock::Time time = clock_.place(filled->timestamp_ns, now);
      return Captured{filled->picture,      time.ns,          now.monotonic_ns,
                      filled->timestamp_ns, filled->sequence, time.source};
    }
    if (*events & (POLLERR | POLLHUP)) device_.fail("poll", (*events & POLLHUP) ? ENODEV : EIO);
    if (left <= 0) fail_stalled();
  }
}

}  // namespace fc
