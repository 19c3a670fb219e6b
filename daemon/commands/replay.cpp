// framecastd --replay: a configuration made from a recording.
#include <filesystem>

#include "daemon/capture/replay/bag.hpp"
#include "daemon/commands/commands.hpp"
#include "recording/cameras.hpp"

namespace fc {
namespace {

Config config_for_replay(const std::string& path, bool once) {
  try {
    const Bag bag(path, [] {});
    Config config;
    for (const recording::RecordedCamera& recorded :
         bag.read([&] { return recording::cameras_in(bag.catalog()); })) {
      CameraConfig& camera = config.cameras.emplace_back();
      camera.name = recorded.name;
      camera.kind = SourceKind::kMcap;
      camera.location = std::filesystem::absolute(bag.path());
      camera.topic = recorded.topic;
      camera.loop = !once;
      camera.on_demand = once;
      camera.picture_check = false;  // a short loop would look frozen
      camera.outputs = {{"rgba"}};
    }
    return config;
  } catch (const SourceDown& error) {
    throw ConfigError(error.what());
  }
}

}  // namespace

int run_replay(const std::string& path, bool once, const std::string& dir) {
  return run_daemon([&] { return config_for_replay(path, once); }, dir);
}

}  // namespace fc
