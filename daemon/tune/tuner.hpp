// Follows the scene of a Bayer, deep gray or depth camera, for one run of its source.
#pragma once

#include "daemon/frame/feed.hpp"
#include "daemon/tune/exposure_driver.hpp"
#include "daemon/tune/shift_watch.hpp"

namespace fc {

// A camera's `isp`, which a reload may change as it runs. For any thread.
class LiveIsp {
 public:
  explicit LiveIsp(const std::optional<IspConfig>& isp) : isp_(isp) {}

  std::optional<IspConfig> get() const {
    const std::lock_guard lock(mutex_);
    return isp_;
  }
  void set(const std::optional<IspConfig>& isp) {
    const std::lock_guard lock(mutex_);
    isp_ = isp;
  }

 private:
  mutable PriorityMutex mutex_;
  std::optional<IspConfig> isp_;
};

// It belongs to the camera's thread, and allocates nothing once it is made.
class Tuner {
 public:
  // `isp` and `sensor`, which may be null, must outlive this.
  Tuner(const Feed& feed, const LiveIsp& isp, Sensor* sensor);

  bool has_looked() const { return has_looked_; }
  // `fps` is the rate at which frames come now.
  void look(const ConstImage& picture, std::optional<Rate> fps);

  // By the frames so far and the present `isp`.
  Tuning tuning() const { return tuning_for(isp_.get().value_or(IspConfig())); }
  TuningReport report() const;

 private:
  Tuning tuning_for(const IspConfig& isp) const;
  void follow_range();
  void follow_light(std::optional<Rate> fps);

  const LiveIsp& isp_;
  const int64_t period_ns_;
  SampleGrid grid_;
  ShiftWatch shift_;
  bool has_looked_ = false;
  std::optional<Window> window_;
  std::optional<Gains> gains_;
  std::optional<ExposureDriver> exposure_;
};

}  // namespace fc
