#include "daemon/capture/v4l2/control_keeper.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/text.hpp"
#include "daemon/capture/v4l2/tegra.hpp"
#include "ipc/refusal.hpp"

namespace fc {
namespace {

constexpr const char* kInactiveRemedy = "it is inactive, so turn off the automatic mode that governs it";

struct ControlWrite {
  Control control;
  size_t source;  // its place in the list that asked for it
  ControlValue value;
};

void sort_by_turn(std::vector<ControlWrite>& writes) {
  std::sort(writes.begin(), writes.end(), [](const ControlWrite& a, const ControlWrite& b) {
    return std::pair(a.control.turn(), a.source) < std::pair(b.control.turn(), b.source);
  });
}

bool is_among(const std::vector<ControlWrite>& writes, const Control& control) {
  return std::any_of(writes.begin(), writes.end(),
                     [&](const ControlWrite& write) { return write.control.query.id == control.query.id; });
}

std::string driver_refusal(const Control& control, const std::string& text, int error) {
  std::string why = errno_text(error);
  if (control.has(V4L2_CTRL_FLAG_INACTIVE)) {
    why = kInactiveRemedy;
  } else if (control.has(V4L2_CTRL_FLAG_GRABBED) || error == EBUSY) {
    why =
        "it is locked while the camera streams, so put it in the configuration, reload, and restart the "
        "camera";
  } else if (error == EACCES || error == EILSEQ) {
    why += "; an automatic mode may govern it";
  }
  return "the driver refuses " + quote(text) + " for " + control.name + ": " + why;
}

// Returns what is wrong afterwards, if anything.
std::string enforce_control(const Device& device, const Control& control, const std::string& text,
                            bool always) {
  if (control.is_button()) return control.name + " is a button, which only framecast set can press";
  if (control.is_action()) return control.name + " acts once and has no value to keep; use framecast set";
  ControlValue value;
  try {
    value = parse_control(device, control, text);
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  const int error =
      always || read_control(device, control) != value ? write_control(device, control, value) : 0;
  const std::optional<ControlValue> now = read_control(device, control);
  if (control.has(V4L2_CTRL_FLAG_INACTIVE)) return control.name + " has no effect: " + kInactiveRemedy;
  if (now == value) return {};
  if (error != 0) return driver_refusal(control, text, error);
  return now ? control.name + " was set to " + quote(text) + " but reads back as " + quote(to_text(*now))
             : "";
}

// If the driver refuses one, those before it are put back.
void write_all_or_none(const Device& device, std::vector<ControlWrite>& writes, const TextOptions& options) {
  std::vector<std::optional<ControlValue>> before;
  for (ControlWrite& write : writes) {
    before.push_back(read_control(device, write.control));
    const int error = write_control(device, write.control, write.value);
    if (error == 0) continue;
    refresh(device, write.control);
    for (size_t undone = before.size() - 1; undone-- > 0;) {
      if (const auto& value = before[undone]) write_control(device, writes[undone].control, *value);
    }
    throw Refusal(FRAMECAST_ERROR_SYSTEM, driver_refusal(write.control, options[write.source].second, error));
  }
}

}  // namespace

ControlKeeper::ControlKeeper(std::string camera, const TextOptions& configured) : camera_(std::move(camera)) {
  replace(configured);
}

void ControlKeeper::replace(const TextOptions& configured) {
  std::vector<Entry> fresh;
  fresh.reserve(configured.size());
  for (const auto& [name, text] : configured) fresh.push_back({name, text});
  const std::lock_guard lock(writing_);
  store(std::move(fresh));
}

std::vector<ControlKeeper::Entry> ControlKeeper::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

void ControlKeeper::store(std::vector<Entry> entries) {
  for (Entry& entry : entries) {
    if (entry.warning.empty() || entry.logged) continue;
    spdlog::warn("{}: {}", camera_, entry.warning);
    entry.logged = true;
  }
  const std::lock_guard lock(mutex_);
  entries_ = std::move(entries);
}

void ControlKeeper::write(const Device& device, std::vector<Entry>& entries, Pass pass) const {
  const std::vector<Control> controls = controls_of(device);
  std::vector<ControlWrite> writes;
  bool listed = false;  // once is enough
  for (size_t at = 0; at < entries.size(); ++at) {
    Entry& entry = entries[at];
    const Control* control = find_control(controls, entry.name);
    if (!control) {
      entry.warning = "the camera has no control " + quote(entry.name);
      if (!listed) entry.warning += "; " + describe_controls(controls);
      listed = true;
    } else if (is_among(writes, *control)) {
      entry.warning = quote(entry.name) + " is ignored: " + control->name + " is already given";
    } else {
      writes.push_back({*control, at, {}});
    }
  }
  sort_by_turn(writes);
  const bool override_stated = is_among(writes, {{}, {kTegraOverrideEnable}});
  for (ControlWrite& write : writes) {
    Entry& entry = entries[write.source];
    if (pass == Pass::kPrepare && !override_stated) keep_tegra_sensor_setting(device, write.control.name);
    refresh(device, write.control);
    const bool inactive = write.control.has(V4L2_CTRL_FLAG_INACTIVE);
    if (inactive && entry.resting) continue;
    if (pass == Pass::kWake) {
      const bool was_resting = std::exchange(entry.resting, false);
      if (!was_resting && entry.warning.empty()) continue;
    }
    entry.warning = enforce_control(device, write.control, entry.text, pass == Pass::kApply);
  }
}

void ControlKeeper::prepare(const Device& device) {
  if (entries().empty()) return;
  const std::lock_guard lock(writing_);
  std::vector<Entry> scratch = entries();
  write(device, scratch, Pass::kPrepare);
}

void ControlKeeper::apply(const Device& device) {
  if (entries().empty()) return;
  const std::lock_guard lock(writing_);
  std::vector<Entry> all = entries();
  write(device, all, Pass::kApply);
  store(std::move(all));
}

std::vector<Control> ControlKeeper::set(const Device& device, const TextOptions& options) {
  const std::lock_guard lock(writing_);
  const std::vector<Control> controls = controls_of(device);
  std::vector<ControlWrite> writes;
  for (const auto& [name, text] : options) {
    const Control* control = find_control(controls, name);
    if (!control) {
      throw Refusal(FRAMECAST_ERROR_INVALID,
                    camera_ + " has no control " + quote(name) + "; " + describe_controls(controls));
    }
    if (is_among(writes, *control)) throw Refusal(FRAMECAST_ERROR_INVALID, control->name + " is given twice");
    writes.push_back({*control, writes.size(), parse_control(device, *control, text)});
  }
  sort_by_turn(writes);
  write_all_or_none(device, writes, options);

  std::vector<Entry> all = entries();
  const auto superseded = [&](const Entry& entry) {
    const Control* control = find_control(controls, entry.name);
    return control && is_among(writes, *control);
  };
  all.erase(std::remove_if(all.begin(), all.end(), superseded), all.end());
  for (Entry& entry : all) {
    const Control* before = find_control(controls, entry.name);
    if (!before || before->has(V4L2_CTRL_FLAG_INACTIVE)) continue;
    Control now = *before;
    refresh(device, now);
    entry.resting = now.has(V4L2_CTRL_FLAG_INACTIVE);
  }
  std::vector<Control> result;
  for (ControlWrite& write : writes) {
    refresh(device, write.control);
    result.push_back(write.control);
    if (write.control.is_action()) continue;
    // The driver may have rounded it. An inactive one reads as its automatic mode has it.
    const bool inactive = write.control.has(V4L2_CTRL_FLAG_INACTIVE);
    const std::optional<ControlValue> now = inactive ? std::nullopt : read_control(device, write.control);
    all.push_back({write.control.name, to_text(now.value_or(write.value)), inactive});
  }
  // A change of mode may let kept values apply.
  write(device, all, Pass::kWake);
  store(std::move(all));
  return result;
}

int ControlKeeper::write_unless_kept(const Device& device, const Control& control, int64_t value) {
  const std::lock_guard lock(writing_);
  return keeps(control) ? 0 : write_control(device, control, value);
}

std::set<uint32_t> ControlKeeper::kept(const std::vector<Control>& controls) const {
  std::set<uint32_t> ids;
  for (const Entry& entry : entries()) {
    const Control* control = find_control(controls, entry.name);
    if (control && !control->is_action()) ids.insert(control->query.id);
  }
  return ids;
}

std::vector<std::string> ControlKeeper::warnings() const {
  std::vector<std::string> sentences;
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries_) {
    if (!entry.warning.empty()) sentences.push_back(entry.warning);
  }
  return sentences;
}

}  // namespace fc
