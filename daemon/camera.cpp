#include "daemon/camera.hpp"

#include <pthread.h>

#include <algorithm>

#include "daemon/frame_path.hpp"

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
      outputs_(context, config_) {
  if (const std::optional<ImageLayout> input = expected_input(config_))
    reserve_input(*input, config_.io, false);
}

Camera::~Camera() {
  request_stop();
  if (thread_.joinable()) thread_.join();
}

void Camera::start() {
  thread_ = std::thread([this] {
    ::pthread_setname_np(::pthread_self(), config_.name.substr(0, 15).c_str());
    run();
    stopped_.set();
  });
}

bool Camera::wait_until_stopped(int64_t deadline_ns) const {
  return !thread_.joinable() || stopped_.wait_until(deadline_ns);
}

void Camera::reserve_input(const ImageLayout& input, IoMethod io, bool keeps_previous) {
  input_reservation_.resize(input_bytes(context_.plan, io, input, keeps_previous),
                            "capturing " + config_.name + " at " + to_string(input.size), "size");
}

void Camera::run() {
  for (int64_t pause = kShortestPause;; pause = std::min(2 * pause, kLongestPause)) {
    const int64_t began = now_ns();
    if (try_streaming()) return;
    if (health_.last_frame_ns() > began) pause = kShortestPause;
    if (stop_.wait_until(now_ns() + pause)) return;
  }
}

void Camera::go_down(CameraState state, const char* code, const char* reason) {
  const std::shared_ptr<const OutputSet::List> outputs = outputs_.list();
  for (const auto& output : *outputs) output->pause();
  health_.down(state, code, reason);
}

// Returns whether the camera is done for good.
bool Camera::try_streaming() {
  try {
    stream();
    return true;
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
  return context_.poison.is_set();
}

void Camera::stream() {
  const MemoryPlan& plan = context_.plan;
  const std::unique_ptr<Source> source = opener_.open();
  const SourceMode& mode = source->mode();
  // A picture that has to outlast its buffer is copied anyway, so buffers of ours would save nothing.
  const bool keeps_previous = choose_deinterlace(config_, mode) == Deinterlace::kAdaptive;
  const IoMethod io = keeps_previous && config_.io == IoMethod::kAuto ? IoMethod::kMmap : config_.io;
  const auto provide = [&] {
    reserve_input(mode.layout, io, keeps_previous);
    outputs_.prepare(mode);
  };
  try {
    provide();
  } catch (const OverBudget&) {
    // They were let in at a smaller size, or before it was known, and must not keep the camera from starting.
    outputs_.shed_subscribers();
    provide();
  }
  BufferLender lender;
  if (lends_buffers(plan, io)) lender = [&](size_t bytes) { return plan.capture_buffer(bytes); };
  const bool lent = source->start(lender);
  FramePath path(context_, config_, *source, lent && plan.direct_capture(), outputs_, health_);
  input_reservation_.set_taken(true);
  health_.opened(mode, lent);
  while (const std::optional<Captured> captured = next_frame(*source)) {
    if (context_.poison.is_set()) return;
    health_.frame(captured->dequeued_ns);
    path.publish(*captured, stop_);
  }
}

// A restart is quicker than a reopen, and keeps the buffers. If it brings no frame, the second fault goes on
// up.
std::optional<Captured> Camera::next_frame(Source& source) {
  try {
    return source.next(stop_);
  } catch (const StreamFault& fault) {
    go_down(fault.state(), fault.code(), fault.what());
  } catch (const SourceDown& down) {
    // Closing a device can take seconds, and subscribers should not have to wait for the news.
    go_down(down.state(), down.code(), down.what());
    throw;
  }
  source.restart();
  return source.next(stop_);
}

}  // namespace fc
