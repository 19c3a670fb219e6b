// The names and the values of controls, as users write them.
#include "daemon/capture/v4l2/control.hpp"

#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "daemon/capture/v4l2/tegra.hpp"
#include "ipc/refusal.hpp"

namespace fc {
namespace {

// uvcvideo has names of its own in older kernels.
constexpr std::pair<std::string_view, std::string_view> kRenamedControls[] = {
    {"exposure_auto", "auto_exposure"},
    {"exposure_absolute", "exposure_time_absolute"},
    {"exposure_auto_priority", "exposure_dynamic_framerate"},
    {"white_balance_temperature_auto", "white_balance_automatic"},
    {"white_balance_component_auto", "white_balance_automatic"},
    {"white_balance_blue_component", "blue_balance"},
    {"white_balance_red_component", "red_balance"},
    {"focus_auto", "focus_automatic_continuous"},
    {"hue_auto", "hue_automatic"},
};

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Without case and spacing. A leading minus is a sign.
std::string squeezed(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c != ' ' && c != '_' && (c != '-' || result.empty())) result += ascii_lower(c);
  }
  return result;
}

// Decimal, or hexadecimal after 0x.
std::optional<int64_t> control_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const bool hex = text.size() > 2 && text[0] == '0' && ascii_lower(text[1]) == 'x' && text[2] != '-';
  if (hex) text.remove_prefix(2);
  int64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number, hex ? 16 : 10);
  if (result.ec != std::errc() || result.ptr != text.data() + text.size()) return std::nullopt;
  return number;
}

[[noreturn]] void refuse_value(const Control& control, const std::string& text, const std::string& takes) {
  throw Refusal(FRAMECAST_ERROR_INVALID, control.name + " cannot be " + quote(text) + "; it takes " + takes);
}

int64_t parse_menu_item(const Device& device, const Control& control, const std::string& text) {
  const std::vector<MenuItem> items = menu_of(device, control);
  const std::optional<int64_t> number = control_number(text);
  for (const MenuItem& item : items) {
    if (item.index == number) return item.index;
  }
  // The kernel's "Manual Mode" is everyone else's "manual".
  for (const std::string& name : {squeezed(text), squeezed(text) + "mode"}) {
    for (const MenuItem& item : items) {
      if (squeezed(item.name) == name) return item.index;
    }
  }
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const MenuItem& item : items) {
    names.push_back(std::to_string(item.index) + " (" + printable(item.name) + ")");
  }
  refuse_value(control, text, names.empty() ? "nothing at present" : join(names));
}

std::optional<bool> control_switch(const std::string& text) {
  const std::string word = squeezed(text);
  if (word == "1" || word == "true" || word == "on" || word == "yes") return true;
  if (word == "0" || word == "false" || word == "off" || word == "no") return false;
  return std::nullopt;
}

}  // namespace

std::string identifier_of(std::string_view text) {
  std::string name;
  bool gap = false;
  for (const char given : text) {
    const char c = ascii_lower(given);
    if ((c < 'a' || c > 'z') && (c < '0' || c > '9')) {
      gap = !name.empty();
      continue;
    }
    if (gap) name += '_';
    gap = false;
    name += c;
  }
  return name;
}

const char* Control::type_name() const {
  switch (query.type) {
    case V4L2_CTRL_TYPE_INTEGER:
      return "int";
    case V4L2_CTRL_TYPE_BOOLEAN:
      return "bool";
    case V4L2_CTRL_TYPE_MENU:
      return "menu";
    case V4L2_CTRL_TYPE_INTEGER_MENU:
      return "intmenu";
    case V4L2_CTRL_TYPE_BUTTON:
      return "button";
    case V4L2_CTRL_TYPE_INTEGER64:
      return "int64";
    case V4L2_CTRL_TYPE_STRING:
      return "string";
    case V4L2_CTRL_TYPE_BITMASK:
      return "bitmask";
    default:
      return nullptr;
  }
}

int Control::turn() const {
  if (is_button()) return 3;
  // uvcvideo does not flag its modes, and makers' drivers give theirs any type.
  if (has(V4L2_CTRL_FLAG_UPDATE) || name.find("auto") != std::string::npos) return 0;
  return is_menu() || query.type == V4L2_CTRL_TYPE_BOOLEAN ? 1 : 2;
}

ControlValue parse_control(const Device& device, const Control& control, const std::string& text) {
  const v4l2_query_ext_ctrl& query = control.query;
  if (control.has(V4L2_CTRL_FLAG_READ_ONLY)) {
    throw Refusal(FRAMECAST_ERROR_INVALID, control.name + " is read-only");
  }
  const std::optional<int64_t> number = control_number(text);
  if (const char* why = tegra_reserves(device, query.id)) {
    if (number != 0) refuse_value(control, text, std::string("only 0: ") + why);
    return int64_t{0};
  }
  if (control.is_menu()) return parse_menu_item(device, control, text);
  const std::string range = std::to_string(query.minimum) + " to " + std::to_string(query.maximum);
  switch (query.type) {
    case V4L2_CTRL_TYPE_BUTTON:
      if (!text.empty() && control_switch(text) != true) refuse_value(control, text, "1, which presses it");
      return int64_t{1};
    case V4L2_CTRL_TYPE_BOOLEAN:
      if (const std::optional<bool> on = control_switch(text)) return int64_t{*on};
      refuse_value(control, text, "true, false, on, off, 1 or 0");
    case V4L2_CTRL_TYPE_STRING: {
      const auto length = static_cast<int64_t>(text.size());
      if (length < query.minimum || length > query.maximum || text.find('\0') != std::string::npos ||
          (query.step > 1 && (length - query.minimum) % query.step != 0)) {
        refuse_value(control, text,
                     "text of " + range + " bytes" +
                         (query.step > 1 ? ", in steps of " + std::to_string(query.step) : ""));
      }
      return text;
    }
    case V4L2_CTRL_TYPE_BITMASK: {
      const auto bits = static_cast<uint32_t>(query.maximum);
      if (number && (*number & ~int64_t{bits}) == 0) return *number;
      char mask[16];
      std::snprintf(mask, sizeof mask, "0x%08x", bits);
      refuse_value(control, text, std::string("any of the bits in ") + mask);
    }
    default:
      if (number && *number >= query.minimum && *number <= query.maximum) return *number;
      refuse_value(control, text, "a whole number from " + range);
  }
}

std::string to_text(const ControlValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text ? *text : std::to_string(std::get<int64_t>(value));
}

const Control* find_control(const std::vector<Control>& controls, const std::string& name) {
  const auto named = [&](std::string_view wanted) -> const Control* {
    for (const Control& control : controls) {
      if (control.name == wanted) return &control;
    }
    return nullptr;
  };
  const std::string given = identifier_of(name);
  const Control* found = named(given);
  for (const auto& [before, after] : kRenamedControls) {
    if (!found && (given == before || given == after)) found = named(given == before ? after : before);
  }
  return found;
}

std::string describe_controls(const std::vector<Control>& controls) {
  std::vector<std::string> names;
  names.reserve(controls.size());
  for (const Control& control : controls) names.push_back(control.name);
  return names.empty() ? "it has no controls" : "its controls are " + join(names);
}

}  // namespace fc
