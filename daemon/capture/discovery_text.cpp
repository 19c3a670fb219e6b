// A survey of cameras, for the terminal and as a configuration.
#include <algorithm>

#include "core/text.hpp"
#include "daemon/capture/discovery.hpp"

namespace fc {
namespace {

// YAML readers refuse bytes that are not UTF-8, and some end a line at U+2028.
std::string yaml_comment(const std::string& indent, const std::string& text) {
  std::string line = indent + "# ";
  for (const char c : printable(text)) {
    const auto byte = static_cast<unsigned char>(c);
    char escape[5];
    std::snprintf(escape, sizeof escape, byte < 0x80 ? "%c" : "\\x%02x", byte);
    line += escape;
  }
  return line + '\n';
}

// `indent` is that of its first line, which the caller has written.
std::string address_lines(const CameraAddress& address, const std::string& indent) {
  std::string line = address.kind == SourceKind::kBusInfo ? "bus_info: '" : "device: '";
  for (const char c : address.location) line.append(c == '\'' ? 2 : 1, c);
  line += "'";
  if (address.node_index) line += "\n" + indent + "node_index: " + std::to_string(*address.node_index);
  return line;
}

std::string address_caveat(const FoundCamera& camera) {
  return camera.addresses[0].location == camera.node ? "  # this number may change at a reboot" : "";
}

std::string inputs_line(const FoundCamera& camera) {
  std::vector<std::string> parts;
  parts.reserve(camera.inputs.size());
  for (size_t at = 0; at < camera.inputs.size(); ++at) {
    parts.push_back(std::to_string(at) + " (" + camera.inputs[at] +
                    (at == camera.input ? ", selected)" : ")"));
  }
  return "inputs: " + join(parts);
}

// The largest few, each at its highest rate.
std::string sizes_in_brief(std::vector<OfferedSize> sizes) {
  constexpr size_t kMostInBrief = 3;
  const auto area = [](const OfferedSize& size) { return int64_t{size.largest.width} * size.largest.height; };
  const auto smaller = [&](const OfferedSize& a, const OfferedSize& b) { return area(a) < area(b); };
  std::vector<std::string> parts;
  while (!sizes.empty() && parts.size() < kMostInBrief) {
    const auto size = std::max_element(sizes.begin(), sizes.end(), smaller);
    const auto fastest = std::max_element(size->rates.begin(), size->rates.end(),
                                          [](Rate a, Rate b) { return a.fps() < b.fps(); });
    if (fastest != size->rates.end()) size->rates = {*fastest};
    parts.push_back(describe_sizes({*size}));
    sizes.erase(size);
  }
  if (!sizes.empty()) parts.push_back(std::to_string(sizes.size()) + " smaller");
  return parts.empty() ? describe_sizes({}) : join(parts);
}

}  // namespace

std::string describe_cameras(const Survey& survey) {
  std::string text;
  for (const FoundCamera& camera : survey.cameras) {
    text += (text.empty() ? "" : "\n") + camera.name + ": " +
            printable(camera.card + " (" + camera.node + ", driver " + camera.driver + ")") + "\n  " +
            address_lines(camera.addresses[0], "  ") + address_caveat(camera) + '\n';
    if (camera.inputs.size() > 1) text += "  " + printable(inputs_line(camera)) + '\n';
    for (const OfferGroup& group : group_offers(camera.offers)) {
      text += "  " + join(group.formats) + '\n';
      if (group.sizes.empty()) text += "    " + describe_sizes({}) + '\n';
      for (const OfferedSize& size : group.sizes) text += "    " + describe_sizes({size}) + '\n';
    }
  }
  if (!survey.left_out.empty()) text += "\nLeft out:\n  " + join(survey.left_out, "\n  ") + '\n';
  return text;
}

std::string cameras_as_yaml(const Survey& survey) {
  std::string text =
      "# Rename the cameras as you like. Add format, size and fps to choose a mode.\ncameras:\n";
  for (const FoundCamera& camera : survey.cameras) {
    text += yaml_comment("  ", camera.card + " (" + camera.node + ")") + "  " + camera.name + ":\n    " +
            address_lines(camera.addresses[0], "    ") + address_caveat(camera) + '\n';
    if (camera.inputs.size() > 1) text += yaml_comment("    ", inputs_line(camera));
    for (const OfferGroup& group : group_offers(camera.offers)) {
      text += yaml_comment("    ", "formats: " + join(group.formats)) +
              yaml_comment("    ", "  " + sizes_in_brief(group.sizes));
    }
  }
  for (const std::string& reason : survey.left_out) text += yaml_comment("", "Left out: " + reason);
  return text;
}

}  // namespace fc
