// What files and patterns share: frames that fall due by the clock.
#pragma once

#include "daemon/capture/source.hpp"

namespace fc {

class PacedSource : public Source {
 public:
  const SourceMode& mode() const final { return mode_; }
  std::optional<Captured> next(const Event& stop) final;

 protected:
  PacedSource(SourceMode mode, DropCounts& drops) : mode_(std::move(mode)), drops_(drops) {}
  // The mode that the configuration states in full.
  static SourceMode stated_mode(const CameraConfig& config);

  void set_note(std::string note) { mode_.note = std::move(note); }
  virtual Picture picture(uint64_t sequence) = 0;

 private:
  SourceMode mode_;
  DropCounts& drops_;
  std::optional<int64_t> start_ns_;
  int64_t next_tick_ = 0;
};

}  // namespace fc
