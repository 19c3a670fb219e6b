#include "daemon/camera/lane.hpp"

#include <pthread.h>
#include <sched.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/output/output.hpp"

namespace fc {
namespace {

// Enough to give way to cameras, but not so much that it would sit on a lock that they need.
constexpr int kLaneNiceness = 5;

// It may have been started by a camera's thread, whose `cpus` are not for it. On Linux each of these calls
// affects one thread.
void step_aside() {
  ::pthread_setname_np(::pthread_self(), "lane");
  cpu_set_t cpus;
  if (::sched_getaffinity(::getpid(), sizeof cpus, &cpus) == 0) ::sched_setaffinity(0, sizeof cpus, &cpus);
  ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + kLaneNiceness);
}

}  // namespace

Lane::Lane(const Context& context, Feed feed, Output& output)
    : context_(context),
      feed_(std::move(feed)),
      outputs_{&output},
      buffer_(context.plan.capture_buffer(feed_.mode.layout.bytes)) {
  make_production();
  thread_ = std::thread([this] { run(); });
}

Lane::~Lane() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = cancelled_ = true;
  }
  wake_.notify_one();
  thread_.join();
  rest();
}

void Lane::make_production() {
  const Converter::Terms terms{context_.plan.direct_capture(), false, false, Gpu::Priority::kLow};
  production_.emplace(context_, feed_, terms, [this] { return !cancelled_; });
}

bool Lane::busy() const {
  const std::lock_guard lock(mutex_);
  return busy_;
}

void Lane::miss(int64_t previous_ns, int64_t timestamp_ns) {
  Output& output = *outputs_.front();
  for (const int pass : {0, 1}) {
    if (feed_.due(output.spec(), previous_ns, timestamp_ns, pass)) output.count_drop();
  }
}

bool Lane::hand_over(const Captured& captured, int64_t previous_ns, Source& source) {
  copy_image(captured.picture.host, view_of(feed_.mode.layout, buffer_.host.get()));
  if (!source.intact()) return false;
  const std::lock_guard lock(mutex_);
  captured_ = captured;
  captured_.picture = picture_in(buffer_, feed_.mode);
  captured_.picture.colour = captured.picture.colour;
  previous_ns_ = previous_ns;
  busy_ = true;
  wake_.notify_one();
  return true;
}

void Lane::rest() {
  if (production_) production_->forget();
  outputs_.front()->pause_ring();
}

void Lane::pause() {
  const std::lock_guard lock(mutex_);
  if (!busy_) {
    rest();
    return;
  }
  cancelled_ = true;
  outputs_.front()->mark_stale();
  wake_.notify_one();
}

void Lane::produce() {
  if (!production_) make_production();
  production_->load(captured_.picture);
  production_->publish(outputs_, captured_, previous_ns_, 0);
  failing_ = false;
  if (feed_.passes == 1) return;
  std::unique_lock lock(mutex_);
  const std::chrono::nanoseconds left(captured_.dequeued_ns + feed_.field_ns - now_ns());
  if (wake_.wait_for(lock, left, [this] { return cancelled_.load(); })) return;
  lock.unlock();
  captured_.dequeued_ns = now_ns();
  production_->publish(outputs_, captured_, previous_ns_, 1);
}

// Unless the GPU is lost, the camera and its other outputs go on.
void Lane::fail(const std::exception& error) {
  production_.reset();
  outputs_.front()->count_drop();
  if (!std::exchange(failing_, true) || is_sticky(error))
    spdlog::error("{} loses frames: {}", outputs_.front()->label(), error.what());
  if (is_sticky(error)) context_.poison.set();
}

void Lane::run() {
  step_aside();
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_.wait(lock, [this] { return busy_ || stopping_; });
    if (stopping_) return;
    lock.unlock();
    try {
      produce();
    } catch (const std::exception& error) {
      fail(error);
    }
    lock.lock();
    if (cancelled_.exchange(false)) rest();
    busy_ = false;
  }
}

}  // namespace fc
