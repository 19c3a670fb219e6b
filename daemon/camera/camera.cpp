#include "daemon/camera/camera.hpp"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/camera/frame_path.hpp"
#include "daemon/camera/thread_policy.hpp"

namespace fc {
namespace {

constexpr int64_t kShortestPause = 50 * kMillisecond;
constexpr int64_t kLongestPause = 500 * kMillisecond;

}  // namespace

Camera::Camera(const Context& context, CameraConfig config)
    : context_(context),
      config_(std::move(config)),
      health_(config_.name, context.publisher),
      opener_(config_, context.video, health_.drops()),
      input_reservation_(context.budget),
      outputs_(context, config_),
      wanted_(!config_.on_demand) {}

Camera::~Camera() {
  request_stop();
  if (thread_.joinable()) thread_.join();
}

void Camera::reserve() {
  outputs_.reserve();
  if (const std::optional<ImageLayout> input = expected_input(config_))
    reserve_input(*input, config_.io, false);
}

size_t Camera::reserved_bytes() const {
  size_t bytes = input_reservation_.bytes();
  const std::shared_ptr<const OutputSet::List> outputs = outputs_.list();
  for (const auto& output : *outputs) bytes += output->reserved_bytes();
  return bytes;
}

void Camera::start() {
  thread_ = std::thread([this] {
    pulse_.adopt_this_thread();
    if (!stopping_) begin_thread();
    run();
    if (retired_) {
      outputs_.close();
      input_reservation_.shrink_to(0);
    }
    Pulse::beat(kNever);
    stopped_.set();
  });
}

void Camera::restart() {
  // One that has been followed to another number must not be swapped for its neighbour.
  if (health_.state().at("reason_code") == "other_camera") opener_.forget_identity();
  restarting_ = true;
  interrupt_.set();
}

void Camera::follow_demand() {
  if (!config_.on_demand) return;
  const int64_t now = now_ns();
  if (outputs_.watched()) last_watched_ns_ = now;
  const bool wanted = now - last_watched_ns_ < kLinger;
  if (wanted_.exchange(wanted) != wanted) interrupt_.set();
}

void Camera::request_stop() {
  stopping_ = true;
  interrupt_.set();
}

void Camera::retire(bool replaced) {
  health_.retire(replaced);
  retired_ = true;
  request_stop();
}

void Camera::log_if_stuck() {
  const bool is_stuck = stuck();
  if (std::exchange(logged_as_stuck_, is_stuck) == is_stuck) return;
  if (is_stuck) {
    spdlog::error("{}: stuck: a call to its driver or to CUDA has not returned for {} s", config_.name,
                  Pulse::kPatience / kSecond);
  } else {
    spdlog::info("{}: no longer stuck", config_.name);
  }
}

bool Camera::wait_until_stopped(int64_t deadline_ns) const {
  return !thread_.joinable() || stopped_.wait_until(deadline_ns);
}

void Camera::reserve_input(const ImageLayout& input, IoMethod io, bool keeps_previous) {
  input_reservation_.resize(input_bytes(context_.plan, io, input, keeps_previous),
                            "capturing " + config_.name + " at " + to_string(input.size), "size");
}

void Camera::begin_thread() {
  ::pthread_setname_np(::pthread_self(), config_.name.substr(0, 15).c_str());
  for (const std::string& warning : schedule_this_thread(config_)) health_.warn(warning);
  try {
    reserve();
  } catch (const std::exception&) {
    // Since the reload, subscribers of other cameras have taken the room. Opening tries again, and reports
    // it.
  }
}

void Camera::run() {
  for (int64_t pause = kShortestPause; !context_.poison.is_set();) {
    if (interrupt_.clear()) pause = kShortestPause;
    if (stopping_) return;
    const bool restarting = restarting_.exchange(false);
    if (!wanted_) {
      go_down(CameraState::kIdle, "on_demand", "closed until someone subscribes");
      Pulse::wait(interrupt_, kNever);
      continue;
    }
    if (restarting || health_.idle()) {
      go_down(CameraState::kStarting, "starting",
              restarting ? "restarting, as asked" : "opening for a subscriber");
    }
    const int64_t began = now_ns();
    try_streaming();
    if (health_.last_frame_ns() > began) pause = kShortestPause;
    Pulse::wait(interrupt_, now_ns() + pause);
    pause = std::min(2 * pause, kLongestPause);
  }
}

void Camera::pause_outputs() {
  const std::shared_ptr<const OutputSet::List> outputs = outputs_.list();
  for (const auto& output : *outputs) output->pause();
}

void Camera::go_down(CameraState state, const char* code, const char* reason) {
  pause_outputs();
  health_.down(state, code, reason);
}

void Camera::try_streaming() {
  try {
    stream();
  } catch (const SourceDown& error) {
    go_down(error.state(), error.code(), error.what());
  } catch (const OverBudget& error) {
    go_down(CameraState::kOffline, "memory_limit", error.what());
  } catch (const GpuError& error) {
    go_down(CameraState::kOffline, "gpu_error", error.what());
    if (error.sticky()) context_.poison.set();  // last, or the process may exit with the cause unlogged
  } catch (const std::exception& error) {
    go_down(CameraState::kOffline, "system_error", error.what());
  }
  input_reservation_.set_taken(false);
}

void Camera::stream() {
  const MemoryPlan& plan = context_.plan;
  const std::unique_ptr<Source> source = opener_.open();
  Pulse::beat();
  const SourceMode& mode = source->mode();
  const Feed feed(config_, mode);
  // A picture that has to outlast its buffer is copied anyway, so buffers of ours would save nothing.
  const bool keeps_previous = feed.deinterlace == Deinterlace::kAdaptive;
  const IoMethod io = keeps_previous && config_.io == IoMethod::kAuto ? IoMethod::kMmap : config_.io;
  const auto provide = [&] {
    reserve_input(mode.layout, io, keeps_previous);
    outputs_.prepare(feed);
  };
  try {
    provide();
  } catch (const OverBudget&) {
    // They were let in at a smaller size, or before it was known, and must not keep the camera from starting.
    outputs_.shed_subscribers();
    provide();
  }
  Pulse::beat();
  BufferLender lender;
  if (lends_buffers(plan, io)) lender = [&](size_t bytes) { return plan.capture_buffer(bytes); };
  const bool lent = source->start(lender);
  FramePath path(context_, config_, feed, *source, lent && plan.direct_capture(), outputs_, health_);
  input_reservation_.set_taken(true);
  health_.opened(mode, lent);
  while (const std::optional<Captured> captured = next_frame(*source)) {
    if (context_.poison.is_set()) return;
    health_.frame(captured->dequeued_ns);
    path.publish(*captured, interrupt_);
  }
  pause_outputs();  // closing a device can take seconds
}

// A restart is quicker than a reopen, and keeps the buffers. If it brings no frame, the second fault goes on
// up.
std::optional<Captured> Camera::next_frame(Source& source) {
  try {
    return source.next(interrupt_);
  } catch (const StreamFault& fault) {
    go_down(fault.state(), fault.code(), fault.what());
  } catch (const SourceDown& down) {
    // Closing a device can take seconds, and subscribers should not have to wait for the news.
    go_down(down.state(), down.code(), down.what());
    throw;
  }
  source.restart();
  return source.next(interrupt_);
}

}  // namespace fc
