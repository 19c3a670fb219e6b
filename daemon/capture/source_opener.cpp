#include "daemon/capture/source_opener.hpp"

#include <nlohmann/json.hpp>

#include "daemon/capture/file/file_source.hpp"
#include "daemon/capture/link/player_origin.hpp"
#include "daemon/capture/link/publisher_origin.hpp"
#include "daemon/capture/pattern_source.hpp"
#include "daemon/capture/replay/replay_origin.hpp"
#include "daemon/capture/v4l2/v4l2_source.hpp"
#include "ipc/refusal.hpp"

namespace fc {
namespace {

Json control_json(const Device& device, const Control& control, bool kept) {
  const v4l2_query_ext_ctrl& query = control.query;
  // Old kernels extend a mask's top bit as a sign.
  const auto number = [&](int64_t value) {
    return query.type == V4L2_CTRL_TYPE_BITMASK ? int64_t{static_cast<uint32_t>(value)} : value;
  };
  Json json;
  json["name"] = control.name;
  json["type"] = control.type_name();
  json["value"] = nullptr;
  if (const std::optional<ControlValue> value = read_control(device, control)) {
    std::visit([&](const auto& held) { json["value"] = held; }, *value);
  }
  json["minimum"] = number(query.minimum);
  json["maximum"] = number(query.maximum);
  json["step"] = uint64_t{query.step};
  json["default"] = number(query.default_value);
  if (control.is_menu()) {
    Json& menu = json["menu"] = Json::array();
    for (const MenuItem& item : menu_of(device, control)) {
      menu.push_back({{"index", item.index}, {"name", item.name}});
    }
  }
  json["read_only"] = control.has(V4L2_CTRL_FLAG_READ_ONLY);
  json["inactive"] = control.has(V4L2_CTRL_FLAG_INACTIVE);
  json["kept"] = kept;
  return json;
}

std::unique_ptr<Origin> make_origin(const CameraConfig& config, DropCounts& drops) {
  if (config.kind == SourceKind::kPublisher) return std::make_unique<PublisherOrigin>(config, drops);
  if (config.kind == SourceKind::kMcap) return std::make_unique<ReplayOrigin>(config, drops);
  return has_player(config) ? std::make_unique<PlayerOrigin>(config, drops) : nullptr;
}

}  // namespace

SourceOpener::SourceOpener(const CameraConfig& config, VideoSystem& video, DropCounts& drops)
    : config_(config),
      video_(video),
      drops_(drops),
      finder_(video, config),
      keeper_(config.name, config.controls),
      origin_(make_origin(config, drops)) {}

void SourceOpener::close(const std::string& code, const std::string& reason) {
  if (origin_) origin_->close(code, reason);
}

UniqueFd SourceOpener::admit_publisher() {
  if (auto* place = dynamic_cast<PublisherOrigin*>(origin_.get())) return place->admit();
  throw Refusal(FRAMECAST_ERROR_INVALID, config_.name + " is a " + source_noun(config_) +
                                             "; only a camera with `publisher: true` takes a publisher");
}

std::unique_ptr<Source> SourceOpener::open() {
  if (is_device(config_))
    return std::make_unique<V4l2Source>(config_, finder_.find(), video_, drops_, keeper_);
  if (config_.kind == SourceKind::kPattern) return std::make_unique<PatternSource>(config_, drops_);
  return std::make_unique<FileSource>(config_, drops_);
}

// Describes the controls that `act` returns.
Json SourceOpener::answer(const std::function<std::vector<Control>(const Device&)>& act) {
  if (!is_device(config_)) {
    throw Refusal(FRAMECAST_ERROR_INVALID,
                  config_.name + " is a " + source_noun(config_) + ", which has no controls");
  }
  try {
    const Device device = finder_.find();
    const std::vector<Control> controls = act(device);
    const std::set<uint32_t> kept = keeper_.kept(controls);
    Json list = Json::array();
    for (const Control& control : controls) {
      list.push_back(control_json(device, control, kept.count(control.query.id) != 0));
    }
    return list;
  } catch (const SourceDown& down) {
    throw Refusal(FRAMECAST_ERROR_SYSTEM, config_.name + ": " + down.what());
  }
}

Json SourceOpener::list_controls() { return answer(controls_of); }

Json SourceOpener::set_controls(const TextOptions& options) {
  return answer([&](const Device& device) { return keeper_.set(device, options); });
}

void SourceOpener::replace_controls(const TextOptions& configured) {
  keeper_.replace(configured);
  if (!is_device(config_) || configured.empty()) return;
  try {
    keeper_.apply(finder_.find());
  } catch (const SourceDown&) {
    // The camera's state says why it is away, and its next open applies them.
  }
}

}  // namespace fc
