#include "daemon/camera.hpp"

#include <pthread.h>

#include <algorithm>

namespace fc {
namespace {

constexpr int64_t kShortestPause = 50 * kMillisecond;
constexpr int64_t kLongestPause = 500 * kMillisecond;

// The part of a frame's description that all outputs share.
framecast_frame_info describe_capture(const SourceMode& mode, const Captured& captured) {
  framecast_frame_info info{sizeof info};
  info.matrix = static_cast<uint8_t>(mode.colour.colour.matrix);
  info.range = static_cast<uint8_t>(mode.colour.colour.range);
  info.matrix_origin = mode.colour.matrix_origin;
  info.range_origin = mode.colour.range_origin;
  info.fps_numerator = mode.fps ? mode.fps->frames : 0;
  info.fps_denominator = mode.fps ? mode.fps->seconds : 0;
  info.pixel_aspect = 1;
  info.timestamp_source = captured.timestamp_source;
  info.timestamp_ns = captured.timestamp_ns;
  info.realtime_ns = captured.timestamp_ns + (now_ns(CLOCK_REALTIME) - now_ns());
  info.dequeued_ns = captured.dequeued_ns;
  info.driver_timestamp_ns = captured.driver_timestamp_ns;
  info.driver_sequence = captured.driver_sequence;
  return info;
}

}  // namespace

Camera::Camera(const Context& context, CameraConfig config)
    : context_(context),
      config_(std::move(config)),
      health_(config_.name, context.publisher),
      opener_(config_, context.video, health_.drops()),
      input_reservation_(context.budget) {
  for (const OutputSpec& spec : distinct_outputs(config_)) {
    std::vector<std::string> names;
    for (const OutputConfig& output : config_.outputs) {
      if (output.spec == spec) names.push_back(output.name);
    }
    outputs_.push_back(std::make_shared<Output>(context, config_.name, names, spec));
  }
  wanted_.reserve(kMaxOutputsPerCamera);
  targets_.reserve(kMaxOutputsPerCamera);
  if (const std::optional<ImageLayout> input = expected_input(config_)) {
    reserve_input(*input);
    for (const auto& output : outputs_) output->reserve(*input);
  }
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

void Camera::reserve_input(const ImageLayout& input) {
  input_reservation_.resize(input_bytes(context_.plan, config_.io, input),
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
  for (const auto& output : outputs_) output->pause();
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
  reserve_input(mode.layout);
  for (const auto& output : outputs_) output->prepare(mode.layout);
  BufferLender lender;
  if (lends_buffers(plan, config_.io)) lender = [&](size_t bytes) { return plan.capture_buffer(bytes); };
  const bool lent = source->start(lender);
  Converter converter(plan, mode.layout, lent && plan.direct_capture());
  input_reservation_.set_taken(true);
  health_.opened(mode, lent);
  while (const std::optional<Captured> captured = next_frame(*source)) {
    if (context_.poison.is_set()) return;
    health_.frame(captured->dequeued_ns);
    publish(*source, converter, *captured);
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

void Camera::publish(Source& source, Converter& converter, const Captured& captured) {
  wanted_.clear();
  targets_.clear();
  for (const auto& output : outputs_) {
    if (!output->watched()) {
      output->pause();
      continue;
    }
    wanted_.push_back(output.get());
    targets_.push_back(output->begin());
  }
  if (wanted_.empty()) return;
  converter.convert(captured.picture, targets_);
  if (context_.poison.is_set()) return;
  if (!source.intact()) {
    health_.drops().add(Drop::kDamaged);
    return;
  }
  const framecast_frame_info info = describe_capture(source.mode(), captured);
  for (Output* output : wanted_) output->commit(info);
  health_.published(now_ns() - captured.dequeued_ns);
}

}  // namespace fc
