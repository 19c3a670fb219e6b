#include "daemon/prepare/decode_team.hpp"

#include <pthread.h>

#include <cstring>

namespace fc {

size_t decoders_needed(int64_t decode_ns, int64_t period_ns, int cpus) {
  constexpr int64_t kMostThreads = 8;
  // A fifth of the period is kept for conversions, and for JPEGs that are larger than the last few.
  const int64_t room_ns = period_ns - period_ns / 5;
  if (decode_ns <= room_ns || cpus < 2) return 1;
  // The one more holds the frame that waits for its turn to be published.
  const int64_t busy = (decode_ns + room_ns - 1) / room_ns;
  return std::min(std::min<int64_t>(busy, cpus) + 1, kMostThreads);
}

DecodeTeam::DecodeTeam(const SourceMode& mode, size_t threads, const Event& finished) {
  while (members_.size() < threads) members_.emplace_back(mode, finished);
}

void DecodeTeam::add(const Captured& captured, std::optional<FrameLoan> picture) {
  member_for(added_).begin(captured, std::move(picture));
  ++added_;
}

void DecodeTeam::withdraw() {
  --added_;
  member_for(added_).wait();
  member_for(added_).take();
}

std::optional<DecodeTeam::Result> DecodeTeam::take() {
  Member& oldest = member_for(taken_);
  if (is_empty() || oldest.busy()) return std::nullopt;
  ++taken_;
  return oldest.take();
}

void DecodeTeam::wait() {
  for (Member& member : members_) member.wait();
}

DecodeTeam::Member::Member(const SourceMode& mode, const Event& finished)
    : finished_(finished),
      jpeg_(PictureBuffer::make({ordinary_buffer(mode.jpeg_bytes)})),
      decoder_(mode.layout.size),
      thread_([this] { run(); }) {}

DecodeTeam::Member::~Member() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void DecodeTeam::Member::begin(const Captured& captured, std::optional<FrameLoan> picture) {
  const Picture& jpeg = captured.frame.picture();
  uint8_t* copy = jpeg_->pieces().front().host.get();
  std::memcpy(copy, jpeg.host.plane[0], jpeg_length_of(jpeg));
  result_.captured.frame =
      jpeg_->seal(jpeg_picture(copy, jpeg_length_of(jpeg), jpeg.host.size), /*keepable=*/false);
  result_.captured.stamp = captured.stamp;
  if (!picture) return;
  picture_ = std::move(picture);
  {
    const std::lock_guard lock(mutex_);
    busy_ = true;
  }
  changed_.notify_all();
}

void DecodeTeam::Member::wait() {
  std::unique_lock<std::mutex> lock(mutex_);
  changed_.wait(lock, [this] { return !busy_; });
}

void DecodeTeam::Member::run() {
  // It keeps the camera's `cpus`. With its real-time priority too, decoders could keep the camera off them
  // all.
  const sched_param ordinary{};
  ::pthread_setschedparam(::pthread_self(), SCHED_OTHER, &ordinary);
  ::pthread_setname_np(::pthread_self(), "decoder");
  std::unique_lock<std::mutex> lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return busy_ || stopping_; });
    if (stopping_) return;
    lock.unlock();
    const bool sound = decoder_.decode(result_.captured.frame.picture(), picture_.value().image());
    if (sound) result_.decoded = picture_->seal();
    picture_.reset();
    lock.lock();
    busy_ = false;
    changed_.notify_all();
    finished_.set();
  }
}

}  // namespace fc
