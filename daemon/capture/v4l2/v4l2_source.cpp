#include "daemon/capture/v4l2/v4l2_source.hpp"

#include <spdlog/spdlog.h>

namespace fc {

V4l2Source::V4l2Source(const CameraConfig& config, VideoSystem& system, DropCounts& drops)
    : config_(config),
      drops_(drops),
      device_(Device::find(system, config)),
      negotiated_(negotiate(device_, config)) {}

bool V4l2Source::start(const BufferLender& lender) {
  if (lender) {
    try {
      queue_.emplace(device_, negotiated_, lender);
      return true;
    } catch (const SourceDown& down) {
      // Many drivers lack USERPTR, and some take only memory that is physically contiguous.
      if (config_.io == IoMethod::kUserptr) throw;
      spdlog::debug("{}: using the driver's buffers: {}", config_.name, down.what());
    }
  }
  queue_.emplace(device_, negotiated_, nullptr);
  return false;
}

void V4l2Source::count_gap(const BufferQueue::Filled& filled) {
  if (last_sequence_ && filled.sequence > *last_sequence_)
    drops_.add(Drop::kDriver, filled.sequence - *last_sequence_ - 1);
  last_sequence_ = filled.sequence;
}

// Empties the driver's queue, so that latency cannot build when conversion falls behind.
std::optional<BufferQueue::Filled> V4l2Source::take_newest() {
  std::optional<BufferQueue::Filled> newest;
  for (int turn = 0; turn < VIDEO_MAX_FRAME; ++turn) {
    const std::optional<BufferQueue::Filled> filled = queue_->dequeue();
    if (!filled) break;
    count_gap(*filled);
    const std::optional<BufferQueue::Filled> passed = filled->fault ? filled : std::exchange(newest, filled);
    if (!passed) continue;
    drops_.add(passed->fault.value_or(Drop::kLate));
    queue_->requeue(passed->index);
  }
  return newest;
}

std::optional<Captured> V4l2Source::next(const Event& stop) {
  if (lent_) queue_->requeue(*std::exchange(lent_, std::nullopt));
  while (const int events = device_.node().wait(stop, kNever)) {
    if (const std::optional<BufferQueue::Filled> filled = take_newest()) {
      lent_ = filled->index;
      const int64_t now = now_ns();
      const bool monotonic =
          (filled->flags & V4L2_BUF_FLAG_TIMESTAMP_MASK) == V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC;
      return Captured{filled->picture,
                      monotonic ? filled->timestamp_ns : now,
                      now,
                      filled->timestamp_ns,
                      filled->sequence,
                      monotonic ? FRAMECAST_TIMESTAMP_DRIVER : FRAMECAST_TIMESTAMP_DEQUEUE};
    }
    if (events & (POLLERR | POLLHUP)) device_.fail("poll", (events & POLLHUP) ? ENODEV : EIO);
  }
  return std::nullopt;
}

}  // namespace fc
