// A device's controls, by the names that v4l2-ctl gives them.
#pragma once

#include <variant>

#include "daemon/capture/v4l2/device.hpp"

namespace fc {

using ControlValue = std::variant<int64_t, std::string>;

struct MenuItem {
  int64_t index;
  std::string name;
};

struct Control {
  std::string name;
  v4l2_query_ext_ctrl query;

  bool has(uint32_t flag) const { return (query.flags & flag) != 0; }
  bool is_button() const { return query.type == V4L2_CTRL_TYPE_BUTTON; }
  // A write makes something happen, such as a relative move, and so must not be repeated.
  bool is_action() const { return is_button() || has(V4L2_CTRL_FLAG_WRITE_ONLY); }
  bool is_menu() const {
    return query.type == V4L2_CTRL_TYPE_MENU || query.type == V4L2_CTRL_TYPE_INTEGER_MENU;
  }
  // Null for a type that cannot be written as one word.
  const char* type_name() const;
  // Controls are set in rising order of this, so that a mode comes before the values that it governs.
  int turn() const;
};

// "White Balance, Automatic" as white_balance_automatic.
std::string identifier_of(std::string_view text);

// All of these throw SourceDown if the device has gone.
std::vector<Control> controls_of(const Device& device);
std::optional<Control> control_by_id(const Device& device, uint32_t id);
// Flags and ranges change with other controls and with the format.
void refresh(const Device& device, Control& control);
std::vector<MenuItem> menu_of(const Device& device, const Control& control);
std::optional<ControlValue> read_control(const Device& device, const Control& control);
// Returns 0 or the errno.
int write_control(const Device& device, const Control& control, ControlValue value);

// Throws Refusal, naming what the control takes.
ControlValue parse_control(const Device& device, const Control& control, const std::string& text);
// What parse_control() reads back as `value`.
std::string to_text(const ControlValue& value);

// Also by the name that another kernel gives it. Null if there is none.
const Control* find_control(const std::vector<Control>& controls, const std::string& name);
// "its controls are brightness, contrast"
std::string describe_controls(const std::vector<Control>& controls);

}  // namespace fc
