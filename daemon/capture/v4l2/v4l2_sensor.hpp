// A sensor's exposure and gain among the controls of a V4L2 device.
#pragma once

#include <atomic>
#include <map>

#include "daemon/capture/sensor.hpp"
#include "daemon/capture/v4l2/control_keeper.hpp"

namespace fc {

class V4l2Sensor final : public Sensor {
 public:
  // Both arguments must outlive this.
  V4l2Sensor(const Device& device, ControlKeeper& keeper);

  SensorState read(int64_t period_ns) override;
  bool take_over(const Dials& dials) override;
  bool move(const Dials& from, const Dials& to) override;
  void hand_back() override;
  uint64_t starts() const override { return starts_; }

  void count_start() { ++starts_; }

 private:
  std::optional<Dial> read_dial(std::optional<Control>& control) const;
  std::optional<Dial> read_exposure(int64_t period_ns);
  std::optional<Dial> read_gain();
  bool is_kept(const std::optional<Control>& control) const { return control && keeper_.keeps(*control); }
  void suspend_mode(const std::optional<Control>& mode, int64_t manual);
  bool rewrite(const std::optional<Control>& control, const std::optional<Dial>& dial);

  const Device& device_;
  ControlKeeper& keeper_;
  std::optional<Control> exposure_, gain_;
  const std::optional<Control> exposure_mode_, gain_mode_;
  std::map<const Control*, int64_t> suspended_modes_;  // with the values that they had
  std::atomic<uint64_t> starts_{0};
};

}  // namespace fc
