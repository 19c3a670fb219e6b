#include "bridge.hpp"

#include <nlohmann/json.hpp>

#include "messages.hpp"
#include "recording/ros_images.hpp"

namespace fc::ros {

// All stop together, since each may take a moment.
Bridge::~Bridge() {
  for (auto& entry : published_) entry.second.request_stop();
}

// Empty while there is no daemon.
std::optional<std::set<std::string>> Bridge::ask_for_cameras() {
  try {
    const nlohmann::json status = nlohmann::json::parse(framecast::status(settings_.dir));
    std::set<std::string> cameras;
    for (const auto& camera : status.at("cameras").items()) cameras.insert(camera.key());
    has_said_it_waits_ = false;
    return cameras;
  } catch (const framecast::Error& error) {
    if (error.code() != FRAMECAST_ERROR_NO_DAEMON && !has_met_daemon_) throw;
    if (!std::exchange(has_said_it_waits_, true)) say(std::string("waiting for the daemon: ") + error.what());
    return std::nullopt;
  }
}

// Only the daemon can judge a name or a key, and it does so for a subscription.
void Bridge::check_with_daemon(const std::vector<std::string>& streams) const {
  for (const std::string& stream : streams) {
    try {
      subscribe(stream, keys_of(stream, settings_));
    } catch (const framecast::Error& error) {
      const bool is_mistake =
          error.code() == FRAMECAST_ERROR_INVALID || error.code() == FRAMECAST_ERROR_NO_STREAM;
      if (is_mistake) throw UsageError(quote(stream) + ": " + error.what());
    }
  }
}

// Of two streams that would share their topics, the one that has them keeps them.
void Bridge::publish_only(const std::vector<std::string>& streams) {
  for (auto entry = published_.begin(); entry != published_.end();) {
    const bool stays = std::find(streams.begin(), streams.end(), entry->first) != streams.end();
    if (!stays) say(entry->first + " has gone, and its topics with it");
    entry = stays ? std::next(entry) : published_.erase(entry);
  }
  for (const std::string& stream : streams) {
    if (published_.count(stream) != 0) continue;
    std::vector<std::string> together;
    for (const auto& entry : published_) together.push_back(entry.first);
    together.push_back(stream);
    const std::string clash = recording::clash_among(together);
    if (clash.empty()) {
      published_.try_emplace(stream, participant_, stream, settings_);
    } else if (refused_.insert(stream).second) {
      say("not publishing " + stream + ": " + clash);
    }
  }
}

// A subscription follows its stream through reloads and restarts by itself, so named streams need no more
// looks.
void Bridge::follow_daemon() {
  if (has_met_daemon_ && !named_.empty()) return;
  const std::optional<std::set<std::string>> cameras = ask_for_cameras();
  if (!cameras) return;
  const std::vector<std::string> streams =
      named_.empty() ? std::vector(cameras->begin(), cameras->end()) : named_;
  const bool may_be_mistaken = !named_.empty() || !settings_.keys.empty();
  if (!has_met_daemon_ && may_be_mistaken) check_with_daemon(streams);
  has_met_daemon_ = true;
  publish_only(streams);
}

}  // namespace fc::ros
