#include "daemon/health/state_log.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/text.hpp"

namespace fc {
namespace {

constexpr int64_t kLineInterval = 30 * kSecond;
constexpr int kBurstLines = 12;

const char* origin_text(uint8_t origin) {
  if (origin == FRAMECAST_ORIGIN_CONFIG) return "configured";
  return origin == FRAMECAST_ORIGIN_SOURCE ? "tagged" : "assumed";
}

}  // namespace

void StateLog::streaming(const SourceMode& mode, const CaptureOutcome& capture, int64_t now_ns) {
  const ColourChoice& choice = mode.colour;
  const std::string rate = mode.fps ? " at " + format_number(mode.fps->fps()) + " fps" : "";
  write({false, fmt::format("streaming {} {}{} from {} ({}, stride {}); {} ({}), {} range ({})",
                            name_of(mode.layout.format), to_string(mode.layout.size), rate, mode.device,
                            io_name(capture.way), mode.layout.stride[0], name_of(choice.colour.matrix),
                            origin_text(choice.matrix_origin), name_of(choice.colour.range),
                            origin_text(choice.range_origin))},
        now_ns);
  std::vector<std::string> notes = mode.warnings;
  if (!mode.note.empty()) notes.push_back(mode.note);
  if (!capture.reason.empty()) {
    const char* outcome =
        capture.copies == 0 ? "captures in another way than the first" : "each frame is copied";
    notes.push_back(outcome + (": " + capture.reason));
  }
  for (const std::string& note : notes) {
    if (std::count(noted_.begin(), noted_.end(), note) == 0) warn(note);
  }
  noted_ = std::move(notes);
  const bool doubtful = choice.colour.matrix == Matrix::kBt601 &&
                        choice.matrix_origin == FRAMECAST_ORIGIN_SOURCE &&
                        info_of(mode.layout.format).model == ColourModel::kYuv &&
                        mode.layout.size.height > 576 && !mode.is_jpeg();
  if (doubtful && !warned_of_bt601_) {
    warned_of_bt601_ = true;
    spdlog::warn(
        "{}: the tags of this HD picture mean bt601, but Jetson's drivers say so of every camera; if "
        "colours look off, set matrix: bt709",
        camera_);
  }
}

void StateLog::change(const char* state, const std::string& reason, bool trouble, int64_t now_ns) {
  write({trouble, state + (": " + reason)}, now_ns);
}

void StateLog::warn(const std::string& warning) const { spdlog::warn("{}: {}", camera_, printable(warning)); }

void StateLog::write(Line line, int64_t now_ns) {
  if (held_) ++left_out_;
  held_ = std::move(line);
  flush(now_ns);
}

void StateLog::flush(int64_t now_ns) {
  if (!held_ || paid_until_ns_ > now_ns + (kBurstLines - 1) * kLineInterval) return;
  paid_until_ns_ = std::max(paid_until_ns_, now_ns) + kLineInterval;
  const std::string more =
      left_out_ == 0 ? "" : " (after " + std::to_string(left_out_) + " changes not logged)";
  spdlog::log(held_->warning ? spdlog::level::warn : spdlog::level::info, "{}: {}{}", camera_,
              printable(held_->text), more);
  held_.reset();
  left_out_ = 0;
}

}  // namespace fc
