#include "daemon/capture/v4l2/tegra.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fc {
namespace {

std::optional<int64_t> read_number(const Device& device, const Control& control) {
  const std::optional<ControlValue> value = read_control(device, control);
  const auto* number = value ? std::get_if<int64_t>(&*value) : nullptr;
  return number ? std::optional(*number) : std::nullopt;
}

void turn_override_on(const Device& device) {
  v4l2_control control{kTegraOverrideEnable, 1};
  device.attempt(VIDIOC_S_CTRL, &control);
}

bool override_is_on(const Device& device) {
  v4l2_control control{kTegraOverrideEnable, 0};
  return device.attempt(VIDIOC_G_CTRL, &control) == 0 && control.value != 0;
}

// The sensor's driver chooses the unit. It is the power of ten that brings the control's largest value
// nearest to the rate that is listed.
int64_t units_a_frame(const Control& frame_rate, std::optional<Rate> listed) {
  constexpr double kUsualFps = 60;
  const double ratio = static_cast<double>(frame_rate.query.maximum) / (listed ? listed->fps() : kUsualFps);
  const double exponent = listed ? std::round(std::log10(ratio)) : 3 * std::round(std::log10(ratio) / 3);
  return std::llround(std::pow(10, std::clamp(exponent, 0.0, 9.0)));
}

}  // namespace

bool is_tegra(const Device& device) { return device.driver() == "tegra-video"; }

void clear_tegra_leftovers(const Device& device) {
  for (const uint32_t id : {kTegraBypassMode, kTegraPreferredStride}) {
    v4l2_control control{id, 0};
    // Older releases have no preferred_stride.
    if (device.attempt(VIDIOC_G_CTRL, &control) != 0 || control.value == 0) continue;
    control.value = 0;
    device.call(VIDIOC_S_CTRL, &control,
                id == kTegraBypassMode ? "clearing bypass_mode" : "clearing preferred_stride");
  }
}

const char* tegra_reserves(const Device& device, uint32_t id) {
  if (!is_tegra(device)) return nullptr;
  if (id == kTegraBypassMode) return "no frame comes while it is on";
  return id == kTegraPreferredStride ? "use the camera's key stride instead" : nullptr;
}

void keep_tegra_sensor_setting(const Device& device, const std::string& name) {
  const bool is_sensor_setting = name == "gain" || name == "exposure" || name == "frame_rate";
  if (is_tegra(device) && is_sensor_setting) turn_override_on(device);
}

void hasten_tegra_frames(const Device& device, const ControlKeeper& controls) {
  const std::optional<Control> control = control_by_id(device, kTegraLowLatencyMode);
  if (control && !controls.keeps(*control)) write_control(device, *control, int64_t{1});
}

Size select_tegra_mode(const Device& device, const ControlKeeper& controls,
                       const std::vector<OfferedSize>& sizes, Size wanted) {
  const std::optional<Control> control = control_by_id(device, kTegraSensorMode);
  if (!control) return wanted;
  const auto present = static_cast<size_t>(read_number(device, *control).value_or(-1));
  if (present < sizes.size() && (controls.keeps(*control) || sizes[present].largest == wanted))
    return sizes[present].largest;
  const auto has_size = [&](const OfferedSize& size) { return size.largest == wanted; };
  const auto mode = std::find_if(sizes.begin(), sizes.end(), has_size);
  if (mode != sizes.end() && !controls.keeps(*control)) write_control(device, *control, mode - sizes.begin());
  return wanted;
}

std::optional<Rate> set_tegra_rate(const Device& device, const ControlKeeper& controls,
                                   std::optional<Rate> wanted, std::optional<Rate> listed) {
  const std::optional<Control> control = control_by_id(device, kTegraFrameRate);
  if (!control || control->query.maximum < std::max<int64_t>(control->query.minimum, 1)) return std::nullopt;
  const int64_t units = units_a_frame(*control, listed);
  if (wanted && !controls.keeps(*control)) {
    const int64_t asked = std::llround(wanted->fps() * static_cast<double>(units));
    write_control(device, *control,
                  std::clamp<int64_t>(asked, control->query.minimum, control->query.maximum));
    // The override rewrites gain and exposure too, so it stays off where the mode's own rate will do.
    if (!listed || !same_rate(*wanted, *listed)) turn_override_on(device);
  }
  const int64_t value = override_is_on(device) ? read_number(device, *control).value_or(0) : 0;
  if (value <= 0 || value > UINT32_MAX) return listed;
  const int64_t common = std::gcd(value, units);
  const Rate rate{static_cast<uint32_t>(value / common), static_cast<uint32_t>(units / common)};
  return wanted && same_rate(rate, *wanted) ? wanted : rate;
}

void guess_tegra_shift(std::optional<int> chip, SourceMode& mode) {
  constexpr int kNano = 210, kTx2 = 186, kXavier = 194, kOrin = 234;
  const PixelFormat format = mode.layout.format;
  if (spare_bits(format) == 0) return;
  int top_bit = 0;
  if (chip == kTx2) top_bit = 13;
  if (chip == kXavier) top_bit = 14;
  if (chip == kOrin) top_bit = 15;
  mode.sample_shift = std::max(top_bit + 1 - info_of(format).sample.bits, 0);
  const int known_chip = chip.value_or(0);
  mode.shift_rule =
      known_chip == kNano || known_chip == kTx2 ? ShiftRule::kByHighBits : ShiftRule::kByAllBits;
}

}  // namespace fc
