#include "daemon/health/health.hpp"

#include <algorithm>
#include <cmath>

#include "daemon/health/tuning_status.hpp"

namespace fc {
namespace {

constexpr const char* kStateNames[] = {"starting", "streaming", "no_signal", "offline", "idle"};
constexpr const char* kPictureNames[] = {"", "ok", "black", "frozen"};

double rounded_seconds(int64_t ns) { return std::round(static_cast<double>(ns) / kMillisecond) / 1000; }

// Every key is there, as null, before the source has first opened.
void add_mode(Json& report, const std::optional<SourceMode>& mode, const CaptureOutcome& capture) {
  const SourceMode shown = mode.value_or(SourceMode());
  const Json described = {{"device", shown.device},
                          {"io", io_name(capture.way)},
                          {"capture_way", name_of(capture.way)},
                          {"capture_copies", capture.copies},
                          {"capture_reason", capture.reason},
                          {"format", name_of(shown.layout.format)},
                          {"width", shown.layout.size.width},
                          {"height", shown.layout.size.height},
                          {"stride", shown.layout.stride[0]},
                          {"matrix", name_of(shown.colour.colour.matrix)},
                          {"range", name_of(shown.colour.colour.range)}};
  for (const auto& entry : described.items()) report[entry.key()] = mode ? entry.value() : Json();
}

}  // namespace

Health::Health(const std::string& camera, Publisher& publisher)
    : topic_(publisher, "state/" + camera + "/"), log_(camera) {
  topic_.publish(to_line(state()));
}

void Health::opened(const SourceMode& mode, const CaptureOutcome& capture) {
  const std::lock_guard lock(mutex_);
  books_.mode = mode;
  books_.capture = capture;
  books_.tuning.reset();
  books_.decoder = "libjpeg";
  books_.decoder_threads = 1;
}

void Health::frame(int64_t now_ns) {
  if (books_.state != CameraState::kStreaming) {
    log_.streaming(books_.mode.value(), books_.capture, now_ns);
    enter(CameraState::kStreaming, "", "");
  }
  log_.flush(now_ns);
  const std::lock_guard lock(mutex_);
  ++books_.frames;
  books_.last_frame_ns = now_ns;
  if (window_ns_ != 0 && now_ns - window_ns_ < kSecond) return;
  if (window_ns_ != 0) {
    books_.fps = static_cast<double>(books_.frames - window_frames_) / rounded_seconds(now_ns - window_ns_);
  }
  window_frames_ = books_.frames;
  window_ns_ = now_ns;
}

void Health::published(int64_t latency_ns) {
  const std::lock_guard lock(mutex_);
  books_.latencies.add(latency_ns);
}

void Health::gpu_took(GpuTimes times) {
  const std::lock_guard lock(mutex_);
  books_.gpu_works.add(times.work_ns);
  books_.gpu_waits.add(times.wait_ns);
}

void Health::tuned(const TuningReport& report) {
  const std::lock_guard lock(mutex_);
  books_.tuning = report;
}

void Health::decodes_with(const char* decoder, size_t threads) {
  const std::lock_guard lock(mutex_);
  books_.decoder = decoder;
  books_.decoder_threads = threads;
}

void Health::down(CameraState state, const std::string& code, const std::string& reason) {
  const bool on_purpose = state == CameraState::kIdle || code == "starting" || code == "no_publisher";
  if (state != books_.state || code != books_.code)
    log_.change(kStateNames[static_cast<int>(state)], reason, !on_purpose, now_ns());
  lost_ = lost_ || (!on_purpose && books_.state == CameraState::kStreaming);
  log_.flush(now_ns());
  if (state != books_.state || reason != books_.reason) enter(state, code, reason);
}

void Health::picture(PictureState state, int64_t now_ns) {
  if (state == books_.picture) return;
  int64_t since_ns = now_ns;
  if (state == PictureState::kBlack) {
    log_.change("black", "frames come, but show nothing; check the lens, the light and the exposure", true,
                now_ns);
    since_ns -= PictureCheck::kBlackAfter;
  } else if (state == PictureState::kFrozen) {
    log_.change("frozen", "frames come, but do not change; if that is right, set picture_check: false", true,
                now_ns);
    since_ns -= PictureCheck::kFrozenAfter;
  } else if (books_.picture != PictureState::kUnknown) {
    log_.change("ok", "the picture is back", false, now_ns);
  }
  const std::lock_guard lock(mutex_);
  books_.picture = state;
  books_.picture_since_ns = since_ns;
}

void Health::warn(const std::string& warning) {
  const std::vector<std::string>& known = books_.warnings;
  if (std::find(known.begin(), known.end(), warning) != known.end()) return;
  log_.warn(warning);
  const std::lock_guard lock(mutex_);
  books_.warnings.push_back(warning);
}

void Health::retire(bool replaced) {
  if (!replaced) {
    topic_.publish(to_line({{"state", "offline"},
                            {"reason_code", "removed"},
                            {"reason", "the configuration no longer has this camera"}}));
  }
  topic_.mute();
}

const char* Health::in_a_word() const {
  const std::lock_guard lock(mutex_);
  if (books_.picture > PictureState::kOk) return kPictureNames[static_cast<int>(books_.picture)];
  return kStateNames[static_cast<int>(books_.state)];
}

void Health::enter(CameraState state, const std::string& code, const std::string& reason) {
  {
    const std::lock_guard lock(mutex_);
    const bool streaming = state == CameraState::kStreaming;
    if (state != books_.state) books_.state_since_ns = now_ns();
    if (streaming && lost_) ++books_.reconnects;
    if (streaming) lost_ = false;
    books_.picture = PictureState::kUnknown;
    books_.state = state;
    books_.code = code;
    books_.reason = reason;
    books_.fps = streaming && books_.mode->fps ? books_.mode->fps->fps() : 0;
    window_ns_ = 0;
  }
  topic_.publish(to_line(state_of(books_)));
}

Json Health::state_of(const Books& books) {
  return {{"state", kStateNames[static_cast<int>(books.state)]},
          {"reason_code", books.code},
          {"reason", books.reason}};
}

Json Health::state() const {
  const std::lock_guard lock(mutex_);
  return state_of(books_);
}

std::optional<SourceMode> Health::mode() const {
  const std::lock_guard lock(mutex_);
  return books_.mode;
}

Json Health::report() const {
  std::unique_lock lock(mutex_);
  Books books = books_;
  lock.unlock();
  const int64_t now = now_ns();
  Json report = state_of(books);
  add_mode(report, books.mode, books.capture);
  for (size_t cause = 0; cause < std::size(kDropNames); ++cause)
    report["dropped"][kDropNames[cause]] = drops_[cause];
  report["frames"] = books.frames;
  report["fps"] = std::round(books.fps * 100) / 100;
  report["reconnects"] = books.reconnects;
  report["seconds_in_state"] = rounded_seconds(now - books.state_since_ns);
  report["seconds_since_frame"] =
      books.frames == 0 ? Json() : Json(rounded_seconds(now - books.last_frame_ns));
  const bool looked = books.picture != PictureState::kUnknown;
  report["picture"] = looked ? Json(kPictureNames[static_cast<int>(books.picture)]) : Json();
  report["seconds_in_picture"] = looked ? Json(rounded_seconds(now - books.picture_since_ns)) : Json();
  if (books.mode)
    books.warnings.insert(books.warnings.end(), books.mode->warnings.begin(), books.mode->warnings.end());
  report["warnings"] = books.warnings;
  add_tuning(report, books.mode, books.tuning);
  report["latency_us"] = books.latencies.percentiles();
  report["gpu_work_us"] = books.gpu_works.percentiles();
  report["gpu_wait_us"] = books.gpu_waits.percentiles();
  const bool decodes = books.mode && books.mode->is_jpeg();
  report["decoder"] = decodes ? Json(books.decoder) : Json();
  if (books.mode && !books.mode->decoder.empty()) report["decoder"] = books.mode->decoder;
  report["decoder_threads"] = decodes ? Json(books.decoder_threads) : Json();
  return report;
}

}  // namespace fc
