// What files and patterns share: frames that fall due by the clock.
#pragma once

#include "daemon/capture/source.hpp"

namespace fc {

class PacedSource : public Source {
 public:
  std::optional<Captured> next(const Event& stop) final;

 protected:
  PacedSource(const CameraConfig& config, DropCounts& drops) : drops_(drops), phase_(config.phase) {}

  // Adds the frame that its stamp's driver_sequence names, or says why there is none.
  virtual std::optional<Drop> fill(Captured& captured) = 0;

 private:
  DropCounts& drops_;
  const std::optional<double> phase_;
  std::optional<int64_t> start_ns_;
  int64_t next_tick_ = 0;
};

}  // namespace fc
