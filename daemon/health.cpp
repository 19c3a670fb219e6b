#include "daemon/health.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

#include "core/text.hpp"

namespace fc {
namespace {

constexpr const char* kStateNames[] = {"starting", "streaming", "no_signal", "offline"};

const char* origin_text(uint8_t origin) {
  return origin == FRAMECAST_ORIGIN_CONFIG   ? "configured"
         : origin == FRAMECAST_ORIGIN_SOURCE ? "tagged"
                                             : "assumed";
}

}  // namespace

Health::Health(const std::string& camera, Publisher& publisher)
    : camera_(camera), topic_(publisher, "state/" + camera + "/") {
  topic_.publish(to_line(state()));
}

void Health::opened(const SourceMode& mode, bool lent_buffers) {
  const std::lock_guard lock(mutex_);
  mode_ = mode;
  lent_buffers_ = lent_buffers;
}

void Health::log_mode(const SourceMode& mode) {
  const ColourChoice& choice = mode.colour;
  spdlog::info("{}: streaming {} {}{} from {} ({}, stride {}); {} ({}), {} range ({})", camera_,
               name_of(mode.layout.format), to_string(mode.layout.size),
               mode.fps ? " at " + format_number(mode.fps->fps()) + " fps" : "", printable(mode.device),
               lent_buffers_ ? "userptr" : "mmap", mode.layout.stride[0], name_of(choice.colour.matrix),
               origin_text(choice.matrix_origin), name_of(choice.colour.range),
               origin_text(choice.range_origin));
  const bool doubtful =
      choice.colour.matrix == Matrix::kBt601 && choice.matrix_origin == FRAMECAST_ORIGIN_SOURCE &&
      info_of(mode.layout.format).model == ColourModel::kYuv && mode.layout.size.height > 576;
  if (doubtful && !std::exchange(warned_of_bt601_, true)) {
    spdlog::warn(
        "{}: the tags of this HD picture mean bt601, but Jetson's drivers say so of every camera; if "
        "colours look off, set matrix: bt709",
        camera_);
  }
}

void Health::frame(int64_t now_ns) {
  if (state_ != CameraState::kStreaming) {
    log_mode(mode_.value());
    enter(CameraState::kStreaming, "", "");
  }
  const std::lock_guard lock(mutex_);
  ++frames_;
  if (window_ns_ != 0 && now_ns - window_ns_ < kSecond) return;
  if (window_ns_ != 0)
    fps_ = static_cast<double>(frames_ - window_frames_) * kSecond / static_cast<double>(now_ns - window_ns_);
  window_frames_ = frames_;
  window_ns_ = now_ns;
}

void Health::down(CameraState state, const std::string& code, const std::string& reason) {
  if (state == state_ && reason == reason_) return;
  spdlog::warn("{}: {}: {}", camera_, kStateNames[static_cast<int>(state)], printable(reason));
  enter(state, code, reason);
}

void Health::enter(CameraState state, const std::string& code, const std::string& reason) {
  {
    const std::lock_guard lock(mutex_);
    state_ = state;
    code_ = code;
    reason_ = reason;
    window_ns_ = 0;
    fps_ = state == CameraState::kStreaming && mode_->fps ? mode_->fps->fps() : 0;
  }
  topic_.publish(to_line(this->state()));
}

Json Health::state() const {
  const std::lock_guard lock(mutex_);
  return {{"state", kStateNames[static_cast<int>(state_)]}, {"reason_code", code_}, {"reason", reason_}};
}

Json Health::report() const {
  Json report = state();
  for (size_t cause = 0; cause < std::size(kDropNames); ++cause)
    report["dropped"][kDropNames[cause]] = drops_[cause];
  std::unique_lock lock(mutex_);
  const std::optional<SourceMode> mode = mode_;
  const bool lent_buffers = lent_buffers_;
  const uint64_t frames = frames_;
  const double fps = fps_;
  lock.unlock();
  report["frames"] = frames;
  report["fps"] = std::round(fps * 100) / 100;
  const SourceMode shown = mode.value_or(SourceMode());
  const Json described = {{"device", shown.device},
                          {"io", lent_buffers ? "userptr" : "mmap"},
                          {"format", name_of(shown.layout.format)},
                          {"width", shown.layout.size.width},
                          {"height", shown.layout.size.height},
                          {"stride", shown.layout.stride[0]},
                          {"matrix", name_of(shown.colour.colour.matrix)},
                          {"range", name_of(shown.colour.colour.range)}};
  for (const auto& entry : described.items()) report[entry.key()] = mode ? entry.value() : Json();
  return report;
}

}  // namespace fc
