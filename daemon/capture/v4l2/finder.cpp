#include "daemon/capture/v4l2/finder.hpp"

#include <system_error>

#include "core/text.hpp"

namespace fc {
namespace {

std::string with_node_index(std::optional<int> index) {
  return index ? " with node_index " + std::to_string(*index) : "";
}

std::string how_to_choose(const Device& one, const Device& other) {
  std::string by_link = "use device with a name in /dev/v4l/by-path";
  const std::optional<int> first = one.node().index(), second = other.node().index();
  if (!first || !second || first == second) return by_link;
  return "add node_index: " + std::to_string(*first) + " or " + std::to_string(*second) + ", or " + by_link;
}

}  // namespace

bool DeviceFinder::Identity::matches(const Device& device) const {
  const v4l2_capability& capability = device.capability();
  const bool same_device =
      text_of(capability.bus_info) == bus_info && (!card || text_of(capability.card) == *card);
  return same_device && (!node_index || device.node().index() == node_index);
}

Device DeviceFinder::find() {
  if (config_.kind == SourceKind::kBusInfo)
    return search({config_.location, std::nullopt, config_.node_index});
  std::unique_lock lock(mutex_);
  const std::optional<Identity> known = first_found_;
  lock.unlock();
  if (!known) return find_by_path();
  bool taken = false;
  try {
    Device device(system_, config_.location);
    if (known->matches(device)) return device;
    taken = true;
  } catch (const SourceDown& down) {
    if (!down.is("absent") && !down.is("not_a_camera")) throw;
  }
  try {
    return search(*known);
  } catch (const SourceDown& down) {
    if (!taken || !down.is("absent")) throw;
  }
  throw SourceDown("other_camera", printable(config_.location) + " is no longer " + quote(*known->card) +
                                       " at " + quote(known->bus_info) +
                                       "; plug that in again, or accept the change with: framecast restart " +
                                       config_.name);
}

Device DeviceFinder::find_by_path() {
  Device device(system_, config_.location);
  if (device.path() == config_.location) {
    const std::lock_guard lock(mutex_);
    first_found_ = {text_of(device.capability().bus_info), text_of(device.capability().card),
                    device.node().index()};
    return device;
  }
  try {
    if (system_.resolve(config_.location) == device.path()) return device;
  } catch (const std::system_error&) {
    // The link has gone, which is a move too.
  }
  throw SourceDown("absent", printable(config_.location) + " moved while it was being opened");
}

Device DeviceFinder::search(const Identity& wanted) const {
  std::vector<Device> matches;
  std::vector<std::string> others;
  std::string denial;  // of a node that could have been the one
  for (const std::string& path : system_.nodes()) {
    try {
      Device device(system_, path);
      if (wanted.matches(device)) {
        matches.push_back(std::move(device));
      } else {
        const std::optional<int> index = wanted.node_index ? device.node().index() : std::nullopt;
        others.push_back(quote(text_of(device.capability().bus_info)) + with_node_index(index));
      }
    } catch (const SourceDown& down) {
      if (down.is("permission")) denial = down.what();
    }
  }
  const std::string name = "bus_info " + quote(wanted.bus_info) + with_node_index(wanted.node_index);
  if (matches.size() == 1) return std::move(matches.front());
  if (matches.size() > 1) {
    throw SourceDown("ambiguous", matches[0].path() + " and " + matches[1].path() + " both have " + name +
                                      "; " + how_to_choose(matches[0], matches[1]));
  }
  if (!denial.empty())
    throw SourceDown("permission", "no camera that can be opened has " + name + ": " + denial);
  throw SourceDown("absent", "no camera has " + name + (others.empty() ? "" : "; there are " + join(others)));
}

}  // namespace fc
