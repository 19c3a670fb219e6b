#include "daemon/capture/v4l2/v4l2_sensor.hpp"

#include <algorithm>
#include <utility>

#include "daemon/capture/v4l2/tegra.hpp"

namespace fc {
namespace {

// The first of `ids` that the device has as a number to write. Other drivers give Tegra's ids other meanings.
std::optional<Control> first_dial(const Device& device, uint32_t tegras_id, std::vector<uint32_t> ids) {
  if (is_tegra(device)) ids.insert(ids.begin(), tegras_id);
  for (const uint32_t id : ids) {
    std::optional<Control> control = control_by_id(device, id);
    if (!control || control->has(V4L2_CTRL_FLAG_READ_ONLY)) continue;
    const uint32_t type = control->query.type;
    if (type == V4L2_CTRL_TYPE_INTEGER || type == V4L2_CTRL_TYPE_INTEGER64) return control;
  }
  return std::nullopt;
}

// Empty if it counts lines, whose range a driver keeps within the frame by itself.
std::optional<int64_t> unit_ns_of(const Control& exposure) {
  constexpr int64_t kMicrosecond = 1000;
  if (exposure.query.id == kTegraExposure) return kMicrosecond;
  if (exposure.query.id == V4L2_CID_EXPOSURE_ABSOLUTE) return 100 * kMicrosecond;
  return std::nullopt;
}

// Brings `most` down to a value that the dial can take.
void limit_dial(Dial& dial, int64_t most) {
  const int64_t steps = std::max<int64_t>(std::min(dial.most, most) - dial.least, 0) / dial.step;
  dial.most = dial.least + steps * dial.step;
}

void pin_dial(Dial& dial) { dial.least = dial.most = dial.value; }

}  // namespace

V4l2Sensor::V4l2Sensor(const Device& device, ControlKeeper& keeper)
    : device_(device),
      keeper_(keeper),
      exposure_(first_dial(device, kTegraExposure, {V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE})),
      gain_(first_dial(device, kTegraGain, {V4L2_CID_ANALOGUE_GAIN, V4L2_CID_GAIN})),
      exposure_mode_(control_by_id(device, V4L2_CID_EXPOSURE_AUTO)),
      gain_mode_(control_by_id(device, V4L2_CID_AUTOGAIN)) {}

std::optional<Dial> V4l2Sensor::read_dial(std::optional<Control>& control) const {
  if (!control) return std::nullopt;
  refresh(device_, *control);
  const std::optional<ControlValue> value = read_control(device_, *control);
  if (!value) return std::nullopt;
  // Some drivers state the whole range of 64 bits, in which no arithmetic is safe.
  const auto tamed = [](int64_t number) {
    return std::clamp<int64_t>(number, -(int64_t{1} << 48), int64_t{1} << 48);
  };
  const v4l2_query_ext_ctrl& query = control->query;
  const auto step = static_cast<int64_t>(std::clamp<uint64_t>(query.step, 1, INT32_MAX));
  return Dial{tamed(std::get<int64_t>(*value)), tamed(query.minimum), tamed(query.maximum), step};
}

std::optional<Dial> V4l2Sensor::read_exposure(int64_t period_ns) {
  constexpr double kUsableShareOfFrame = 0.95;  // a sensor needs a few lines between two exposures
  std::optional<Dial> dial = read_dial(exposure_);
  if (!dial) return std::nullopt;
  if (dial->least < 1) dial->least += (dial->step - dial->least) / dial->step * dial->step;
  const std::optional<int64_t> unit_ns = unit_ns_of(exposure_.value());
  limit_dial(*dial, unit_ns ? static_cast<int64_t>(kUsableShareOfFrame * period_ns / *unit_ns) : dial->most);
  if (is_kept(exposure_)) pin_dial(*dial);
  return dial;
}

std::optional<Dial> V4l2Sensor::read_gain() {
  std::optional<Dial> dial = read_dial(gain_);
  if (!dial) return std::nullopt;
  // A range from 0 or 1 may count decibels, or codes of the sensor's own.
  dial->is_proportional = dial->least > 1;
  // A gain of 0 may be black, which its default is not.
  const int64_t usual = gain_.value().query.default_value;
  if (dial->least <= 0 && usual > dial->least && usual < dial->most) dial->least = usual;
  limit_dial(*dial, dial->most);
  if (is_kept(gain_)) pin_dial(*dial);
  return dial;
}

SensorState V4l2Sensor::read(int64_t period_ns) {
  const bool is_claimed = exposure_mode_ || gain_mode_ || is_kept(exposure_) || is_kept(gain_);
  return {{read_exposure(period_ns), read_gain()}, !is_claimed};
}

bool V4l2Sensor::take_over(const Dials& dials) {
  suspend_mode(exposure_mode_, V4L2_EXPOSURE_MANUAL);
  suspend_mode(gain_mode_, 0);
  const bool has_exposure = rewrite(exposure_, dials.exposure);
  const bool has_gain = rewrite(gain_, dials.gain);
  return has_exposure && has_gain;
}

void V4l2Sensor::suspend_mode(const std::optional<Control>& mode, int64_t manual) {
  if (!mode) return;
  const std::optional<ControlValue> before = read_control(device_, *mode);
  if (before && std::get<int64_t>(*before) != manual) suspended_modes_[&*mode] = std::get<int64_t>(*before);
  keeper_.write_unless_kept(device_, *mode, manual);
}

void V4l2Sensor::hand_back() {
  for (const auto& [mode, value] : std::exchange(suspended_modes_, {}))
    keeper_.write_unless_kept(device_, *mode, value);
}

// A Tegra sensor starts each stream with its mode's values, whatever its controls read, and the kernel passes
// only changes on. override_enable would mend that, but would also rewrite the frame rate.
bool V4l2Sensor::rewrite(const std::optional<Control>& control, const std::optional<Dial>& dial) {
  if (!control || !dial) return true;
  const int64_t value = std::clamp(dial->value, dial->least, dial->most);
  const int64_t neighbour =
      value - dial->step >= dial->least ? value - dial->step : std::min(value + dial->step, dial->most);
  keeper_.write_unless_kept(device_, *control, neighbour);
  return keeper_.write_unless_kept(device_, *control, value) == 0;
}

bool V4l2Sensor::move(const Dials& from, const Dials& to) {
  const auto move_one = [&](const std::optional<Control>& control, const std::optional<Dial>& before,
                            const std::optional<Dial>& after) {
    if (!control || !before || !after || before->value == after->value) return true;
    return keeper_.write_unless_kept(device_, *control, after->value) == 0;
  };
  const bool has_exposure = move_one(exposure_, from.exposure, to.exposure);
  const bool has_gain = move_one(gain_, from.gain, to.gain);
  return has_exposure && has_gain;
}

}  // namespace fc
