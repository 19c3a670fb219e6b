// A camera's lines in the log.
#pragma once

#include <optional>
#include <string>

#include "daemon/frame/mode.hpp"
#include "daemon/memory/capture_way.hpp"

namespace fc {

// Each change is logged once. A camera that flaps gets a burst of lines and then one every half minute, which
// is always its latest state. Belongs to the camera's thread.
class StateLog {
 public:
  explicit StateLog(std::string camera) : camera_(std::move(camera)) {}

  void streaming(const SourceMode& mode, const CaptureOutcome& capture, int64_t now_ns);
  void change(const char* state, const std::string& reason, bool trouble, int64_t now_ns);
  void warn(const std::string& warning) const;
  // Writes the line that was held back, if its time has come.
  void flush(int64_t now_ns);

 private:
  struct Line {
    bool warning;
    std::string text;
  };
  void write(Line line, int64_t now_ns);

  const std::string camera_;
  std::optional<Line> held_;
  uint64_t left_out_ = 0;
  int64_t paid_until_ns_ = INT64_MIN;  // each line moves this on by one interval
  std::vector<std::string> noted_;     // of the last opening, so that the next does not repeat them
  bool warned_of_bt601_ = false;
};

}  // namespace fc
