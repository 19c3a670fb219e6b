#include "daemon/capture/discovery.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <set>
#include <system_error>

#include "core/text.hpp"
#include "daemon/capture/v4l2/input.hpp"

namespace fc {
namespace {

constexpr uint32_t kCapIoMc = 0x20000000;  // V4L2_CAP_IO_MC, which headers before Linux 5.8 lack

std::string numbered_camera(size_t number) { return "cam" + std::to_string(number); }

// Only such text is sure to come back from a YAML file as it went in.
bool is_plain_ascii(const std::string& text) {
  return !text.empty() && text.front() != ' ' && text.back() != ' ' &&
         std::all_of(text.begin(), text.end(), [](unsigned char c) { return c >= ' ' && c <= '~'; });
}

// By the node that they lead to.
std::map<std::string, std::vector<CameraAddress>> link_addresses(VideoSystem& video) {
  std::map<std::string, std::vector<CameraAddress>> addresses;
  for (const std::string& link : video.links()) {
    try {
      if (is_plain_ascii(link)) addresses[video.resolve(link)].push_back({SourceKind::kDevice, link});
    } catch (const std::system_error&) {
      // It leads nowhere.
    }
  }
  return addresses;
}

bool offers_preferred_input(const FoundCamera& camera) {
  return std::any_of(camera.offers.begin(), camera.offers.end(), [](const OfferedFormat& offer) {
    return offer.format && is_preferred_input(*offer.format);
  });
}

void examine_camera(const Device& device, Survey& survey) {
  if (device.abilities() & V4L2_CAP_TOUCH) return;
  const v4l2_capability& capability = device.capability();
  FoundCamera camera{
      {}, device.path(), text_of(capability.card), text_of(capability.driver), text_of(capability.bus_info)};
  camera.node_index = device.node().index();
  camera.offers = offered_formats(device);
  const std::string title = printable(camera.node + " (" + camera.card + ")");
  if (std::none_of(camera.offers.begin(), camera.offers.end(),
                   [](const OfferedFormat& offer) { return offer.format.has_value(); })) {
    survey.left_out.push_back(title + " offers " + describe_offers(camera.offers));
  } else if (device.abilities() & kCapIoMc) {
    survey.left_out.push_back(title + " needs its pipeline set up with media-ctl; then add it by hand");
  } else {
    camera.inputs = input_names(device);
    device.attempt(VIDIOC_G_INPUT, &camera.input);
    survey.cameras.push_back(std::move(camera));
  }
}

}  // namespace

Survey survey_cameras(VideoSystem& video) {
  Survey survey;
  std::map<std::string, std::multiset<std::optional<int>>> nodes_on_bus;  // each by its index
  for (const std::string& node : video.nodes()) {
    try {
      const Device device(video, node);
      nodes_on_bus[text_of(device.capability().bus_info)].insert(device.node().index());
      examine_camera(device, survey);
    } catch (const SourceDown& down) {
      if (!down.is("not_a_camera")) survey.left_out.emplace_back(down.what());
      survey.any_busy |= down.is("busy");
    }
  }
  auto links = link_addresses(video);
  for (FoundCamera& camera : survey.cameras) {
    camera.addresses = links[camera.node];
    const auto& indices = nodes_on_bus[camera.bus_info];
    const bool is_alone = indices.size() == 1;
    const bool index_tells = camera.node_index && indices.count(camera.node_index) == 1;
    if ((is_alone || index_tells) && is_plain_ascii(camera.bus_info)) {
      camera.addresses.push_back(
          {SourceKind::kBusInfo, camera.bus_info, is_alone ? std::nullopt : camera.node_index});
    }
    camera.addresses.push_back({SourceKind::kDevice, camera.node});
  }
  // Unlike the nodes' order, this is the same after a reboot.
  std::sort(survey.cameras.begin(), survey.cameras.end(), [](const FoundCamera& a, const FoundCamera& b) {
    const int order = ::strverscmp(a.addresses[0].location.c_str(), b.addresses[0].location.c_str());
    return order != 0 ? order < 0 : a.node_index < b.node_index;
  });
  // A depth camera's node must not take the name that its colour node had in the first release.
  std::stable_partition(survey.cameras.begin(), survey.cameras.end(), offers_preferred_input);
  for (size_t at = 0; at < survey.cameras.size(); ++at) survey.cameras[at].name = numbered_camera(at);
  return survey;
}

std::string no_camera_reason(const Survey& survey) {
  if (survey.left_out.empty()) {
    return "no camera was found; plug one in and load its driver, or give a container its node with --device";
  }
  return "no camera can be used: " + join(survey.left_out, ". ");
}

Config AutoConfig::load() {
  Survey survey = survey_cameras(video_);
  if (survey.cameras.empty() && known_.empty()) throw std::runtime_error(no_camera_reason(survey));

  std::vector<bool> present(known_.size());
  const auto recognise = [&](const auto& same) {
    for (size_t at = 0; at < known_.size(); ++at) {
      const auto found = std::find_if(survey.cameras.begin(), survey.cameras.end(),
                                      [&](const FoundCamera& camera) { return same(known_[at], camera); });
      if (present[at] || found == survey.cameras.end()) continue;
      present[at] = true;
      // Another address would count as a change, and interrupt the camera.
      if (std::count(found->addresses.begin(), found->addresses.end(), known_[at].addresses[0]) == 0) {
        known_[at].addresses = found->addresses;
      }
      survey.cameras.erase(found);
    }
  };
  recognise([](const FoundCamera& known, const FoundCamera& camera) {
    return std::count(camera.addresses.begin(), camera.addresses.end(), known.addresses[0]) != 0;
  });
  recognise([](const FoundCamera& known, const FoundCamera& camera) {
    return known.bus_info == camera.bus_info && known.card == camera.card &&
           known.node_index == camera.node_index;
  });
  for (FoundCamera& camera : survey.cameras) {
    camera.name = numbered_camera(known_.size());
    known_.push_back(std::move(camera));
    present.push_back(true);
  }

  survey.cameras.clear();
  for (size_t at = 0; at < known_.size(); ++at) {
    // A driver that allows one opener will not say who it is while the daemon has it open.
    if (!present[at] && survey.any_busy && served_[at]) present[at] = true;
    if (present[at]) survey.cameras.push_back(known_[at]);
  }
  if (survey.cameras.empty()) throw ConfigError(no_camera_reason(survey));
  for (const std::string& reason : survey.left_out) spdlog::warn("left out: {}", reason);
  served_ = present;
  return parse_config(cameras_as_yaml(survey), "--auto");
}

}  // namespace fc
