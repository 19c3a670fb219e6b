// Listing, reading and writing controls, with whichever calls the driver has.
#include <algorithm>

#include "daemon/capture/v4l2/control.hpp"

namespace fc {
namespace {

// Some drivers never report the end of a list.
constexpr size_t kMostControls = 1024;
constexpr int64_t kMostMenuItems = 1024;
constexpr int64_t kLongestControlString = 65536;

// Where the controls of drivers lie that cannot list their own, or that stumble over one.
constexpr uint32_t kControlBases[] = {V4L2_CID_USER_BASE, V4L2_CID_CAMERA_CLASS_BASE, V4L2_CID_PRIVATE_BASE};
constexpr uint32_t kIdsAfterBase = 64;

// `query.id` says which. Returns 0 or the errno.
int query_control(const Device& device, v4l2_query_ext_ctrl& query) {
  v4l2_queryctrl old{query.id};
  const int error = device.attempt(VIDIOC_QUERY_EXT_CTRL, &query);
  if (error != ENOTTY) return error;
  if (const int old_error = device.attempt(VIDIOC_QUERYCTRL, &old)) return old_error;
  query = {
      old.id,   old.type, {}, old.minimum, old.maximum, static_cast<uint64_t>(old.step), old.default_value,
      old.flags};
  std::memcpy(query.name, old.name, sizeof query.name);
  return 0;
}

// The first id after `last` that the driver knows, whether or not that control works.
std::optional<uint32_t> probe_for_control(const Device& device, uint32_t last) {
  std::vector<uint32_t> bases(std::begin(kControlBases), std::end(kControlBases));
  bases.push_back(last);
  std::sort(bases.begin(), bases.end());
  for (const uint32_t base : bases) {
    for (uint32_t id = std::max(base, last + 1); id < base + kIdsAfterBase; ++id) {
      v4l2_query_ext_ctrl query{id};
      const int error = query_control(device, query);
      if (error == ENOTTY) return std::nullopt;
      if (error != EINVAL) return id;
    }
  }
  return std::nullopt;
}

std::optional<Control> usable_control(const v4l2_query_ext_ctrl& query) {
  const Control control{identifier_of(text_of(query.name)), query};
  const bool usable = control.type_name() && !control.has(V4L2_CTRL_FLAG_DISABLED) && query.nr_of_dims == 0;
  return usable ? std::optional(control) : std::nullopt;
}

enum class Direction { kRead, kWrite };

int transfer_control(const Device& device, Direction direction, v4l2_ext_control& control) {
  const bool writes = direction == Direction::kWrite;
  v4l2_ext_controls list{};
  list.count = 1;
  list.controls = &control;
  const int error = device.attempt(writes ? VIDIOC_S_EXT_CTRLS : VIDIOC_G_EXT_CTRLS, &list);
  if (error != ENOTTY) return error;
  v4l2_control old{control.id, control.value};
  const int old_error = device.attempt(writes ? VIDIOC_S_CTRL : VIDIOC_G_CTRL, &old);
  control.value = old.value;
  return old_error;
}

}  // namespace

std::optional<Control> control_by_id(const Device& device, uint32_t id) {
  v4l2_query_ext_ctrl query{id};
  return query_control(device, query) == 0 ? usable_control(query) : std::nullopt;
}

std::vector<Control> controls_of(const Device& device) {
  std::vector<Control> controls;
  bool driver_lists = false;
  uint32_t last = 0;
  for (size_t count = 0; count < kMostControls; ++count) {
    v4l2_query_ext_ctrl query{last | V4L2_CTRL_FLAG_NEXT_CTRL};
    const int error = query_control(device, query);
    const bool has_ended = error == 0 ? query.id <= last : error == EINVAL && driver_lists;
    if (has_ended) break;
    driver_lists = driver_lists || error == 0;
    // A control that fails does not say which it is, so the list can only go on once it has been found.
    const std::optional<uint32_t> id = error == 0 ? query.id : probe_for_control(device, last);
    if (!id) break;
    last = *id;
    const std::optional<Control> control = error == 0 ? usable_control(query) : control_by_id(device, *id);
    if (control) controls.push_back(*control);
  }
  return controls;
}

void refresh(const Device& device, Control& control) {
  v4l2_query_ext_ctrl query{control.query.id};
  if (query_control(device, query) == 0) control.query = query;
}

std::vector<MenuItem> menu_of(const Device& device, const Control& control) {
  std::vector<MenuItem> items;
  const int64_t first = std::clamp<int64_t>(control.query.minimum, 0, INT32_MAX);
  for (int64_t index = first; index <= control.query.maximum && index < first + kMostMenuItems; ++index) {
    v4l2_querymenu item{control.query.id, static_cast<uint32_t>(index)};
    if (device.attempt(VIDIOC_QUERYMENU, &item) != 0) continue;  // menus have holes
    const int64_t number = item.value;
    items.push_back(
        {index, control.query.type == V4L2_CTRL_TYPE_MENU ? text_of(item.name) : std::to_string(number)});
  }
  return items;
}

std::optional<ControlValue> read_control(const Device& device, const Control& control) {
  if (control.is_button() || control.has(V4L2_CTRL_FLAG_WRITE_ONLY)) return std::nullopt;
  v4l2_ext_control raw{control.query.id};
  std::string text;
  if (control.query.type == V4L2_CTRL_TYPE_STRING) {
    text.resize(std::clamp<int64_t>(control.query.maximum, 0, kLongestControlString) + 1);
    raw.size = text.size();
    raw.string = text.data();
  }
  if (transfer_control(device, Direction::kRead, raw) != 0) return std::nullopt;
  switch (control.query.type) {
    case V4L2_CTRL_TYPE_STRING:
      return text.substr(0, text.find('\0'));
    case V4L2_CTRL_TYPE_INTEGER64:
      return int64_t{raw.value64};
    case V4L2_CTRL_TYPE_BITMASK:
      return int64_t{static_cast<uint32_t>(raw.value)};
    default:
      return int64_t{raw.value};
  }
}

int write_control(const Device& device, const Control& control, ControlValue value) {
  v4l2_ext_control raw{control.query.id};
  if (auto* text = std::get_if<std::string>(&value)) {
    raw.size = text->size() + 1;
    raw.string = text->data();
  } else if (control.query.type == V4L2_CTRL_TYPE_INTEGER64) {
    raw.value64 = std::get<int64_t>(value);
  } else {
    raw.value = static_cast<int32_t>(std::get<int64_t>(value));
  }
  return transfer_control(device, Direction::kWrite, raw);
}

}  // namespace fc
