// The commands that steer a running daemon: controls, set, restart and reload.
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "output_file.hpp"
#include "terminal.hpp"

namespace fc::cli {
namespace {

void print_json(const nlohmann::json& reply) { print(reply.dump(2, ' ', /*ensure_ascii=*/true) + "\n"); }

// Of the menu's item number `index`; empty if there is none.
std::string item_name(const nlohmann::json& control, const nlohmann::json& index) {
  for (const auto& item : control.value("menu", nlohmann::json::array())) {
    if (item.at("index") == index) return item.at("name").get<std::string>();
  }
  return {};
}

// One of a control's numbers, as people read it.
std::string value_text(const nlohmann::json& control, const char* key) {
  const nlohmann::json value = control.value(key, nlohmann::json());
  if (value.is_null()) return "-";
  if (value.is_string()) return "'" + value.get<std::string>() + "'";
  if (control.at("type") == "bitmask") {
    char text[16];
    std::snprintf(text, sizeof text, "0x%08x", value.get<uint32_t>());
    return text;
  }
  const std::string name = item_name(control, value);
  return name.empty() ? value.dump() : value.dump() + " (" + name + ")";
}

std::string range_text(const nlohmann::json& control) {
  const std::string type = control.at("type");
  if (type == "button") return "-";
  if (type == "bitmask") return value_text(control, "maximum");
  std::string range = control.at("minimum").dump() + " to " + control.at("maximum").dump();
  if (type == "string") return range + " bytes";
  if (control.at("step") > 1) range += " by " + control.at("step").dump();
  return range;
}

std::string notes_text(const nlohmann::json& control) {
  std::string text;
  for (const auto& [key, note] :
       {std::pair{"read_only", "read-only"}, {"inactive", "inactive"}, {"kept", "kept"}}) {
    if (control.value(key, false)) text.append(text.empty() ? "" : ", ").append(note);
  }
  return text;
}

// The table, with each menu's items on lines of their own under its row.
std::string controls_text(const nlohmann::json& controls) {
  std::vector<Row> rows;
  for (const auto& control : controls) {
    const bool has_default = control.at("type") != "button" && control.at("type") != "string";
    // The items below name the numbers, and their names would widen every row.
    nlohmann::json bare = control;
    bare.erase("menu");
    rows.push_back({control.at("name"), control.at("type"), value_text(bare, "value"),
                    has_default ? value_text(bare, "default") : "-", range_text(control),
                    notes_text(control)});
  }
  const std::string lines = table({"CONTROL", "TYPE", "VALUE", "DEFAULT", "RANGE", "NOTES"}, rows);
  size_t at = lines.find('\n') + 1;
  std::string text = lines.substr(0, at);
  for (const auto& control : controls) {
    const size_t end = lines.find('\n', at) + 1;
    text += lines.substr(at, end - at);
    at = end;
    for (const auto& item : control.value("menu", nlohmann::json::array())) {
      text += (item.at("index") == control.at("value") ? "  * " : "    ") + item.at("index").dump() + ": " +
              inert(item.at("name").get<std::string>()) + "\n";
    }
  }
  return text;
}

// Letters and digits in lower case, so that `manual_mode` equals `Manual Mode`.
std::string folded(const std::string& text) {
  std::string result;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) || letter >= 0x80) result += static_cast<char>(std::tolower(letter));
  }
  return result;
}

std::optional<int64_t> whole_number(const std::string& text) {
  char* end = nullptr;
  errno = 0;
  const int64_t number =
      std::strtoll(text.c_str(), &end, text.find_first_of("xX") == std::string::npos ? 10 : 16);
  if (end == text.c_str() || *end != '\0' || errno != 0) return std::nullopt;
  return number;
}

// The daemon has accepted `asked`, so this need only tell its meanings apart.
bool took_another_value(const nlohmann::json& control, const std::string& asked) {
  const nlohmann::json& value = control.at("value");
  if (value.is_null()) return false;
  if (value.is_string()) return value != asked;
  const std::string word = folded(asked), item = item_name(control, value);
  if (!item.empty() && (folded(item) == word || folded(item) == word + "mode")) return false;
  if (const auto number = whole_number(asked)) return value != *number;
  if (control.at("type") == "bool") return (word == "true" || word == "on" || word == "yes") == (value == 0);
  return true;
}

}  // namespace

void show_controls(const std::string& dir, const std::string& camera, bool as_json) {
  const auto reply = nlohmann::json::parse(framecast::controls(camera, dir));
  if (as_json) {
    print_json(reply);
  } else if (reply.at("controls").empty()) {
    print(inert(camera) + " has no controls\n");
  } else {
    print(controls_text(reply.at("controls")));
  }
}

void set_controls(const std::string& dir, const std::string& camera, const std::vector<std::string>& settings,
                  bool as_json) {
  framecast::Options values;
  std::map<std::string, std::string> asked;
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError("'" + setting + "' is not NAME=VALUE, such as brightness=140");
    }
    const std::string name = setting.substr(0, equals), value = setting.substr(equals + 1);
    if (!asked.emplace(folded(name), value).second) throw UsageError("control '" + name + "' is given twice");
    values.set(name, value);
  }

  const auto reply = nlohmann::json::parse(framecast::set_controls(camera, values, dir));
  if (as_json) {
    print_json(reply);
    return;
  }
  // The daemon also knows controls by other kernels' names. One that it renamed is the one left over.
  std::map<std::string, std::string> renamed = asked;
  for (const auto& control : reply.at("controls")) renamed.erase(folded(control.at("name")));
  std::string text;
  for (const auto& control : reply.at("controls")) {
    const std::string name = control.at("name");
    std::string line =
        name + (control.at("value").is_null() ? " was set" : " = " + value_text(control, "value"));
    auto wish = asked.find(folded(name));
    if (wish == asked.end() && renamed.size() == 1) wish = asked.find(renamed.begin()->first);
    if (wish != asked.end() && took_another_value(control, wish->second)) {
      line += "; the driver took this instead of " + wish->second;
    }
    if (control.value("inactive", false)) line += "; it is inactive, so it has no effect in the present mode";
    text += inert(line) + "\n";
  }
  print(text);
}

void restart(const std::string& dir, const std::string& camera) {
  framecast::restart(camera, dir);
  const auto status = nlohmann::json::parse(framecast::status(dir));
  const nlohmann::json::json_pointer reason("/cameras/" + camera + "/reason_code");
  const bool idle = status.value(reason, "") == "on_demand";
  print(inert(camera) + (idle ? " is idle, and will open for its next subscriber\n" : " is restarting\n"));
}

void reload(const std::string& dir, bool as_json) {
  const auto reply = nlohmann::json::parse(framecast::reload(dir));
  if (as_json) {
    print_json(reply);
    return;
  }
  std::string text;
  for (const std::string outcome : {"added", "removed", "changed", "unchanged"}) {
    std::string names;
    for (const auto& name : reply.at(outcome)) names += (names.empty() ? "" : ", ") + name.get<std::string>();
    if (!names.empty()) text.append(outcome).append(": ").append(inert(names)).append("\n");
  }
  print(text);
}

}  // namespace fc::cli
