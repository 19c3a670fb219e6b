// Which streams have topics: those that were named, or the daemon's cameras as they come and go.
#pragma once

#include <set>

#include "stream_topics.hpp"

namespace fc::ros {

class Bridge {
 public:
  // With no `named` stream it takes every camera. `participant` must outlive this.
  Bridge(const Participant& participant, std::vector<std::string> named, Settings settings)
      : participant_(participant), named_(std::move(named)), settings_(std::move(settings)) {}
  Bridge(const Bridge&) = delete;
  Bridge& operator=(const Bridge&) = delete;
  ~Bridge();

  // Call it now and then. Throws if the first daemon that it meets refuses a stream or a key.
  void follow_daemon();

 private:
  std::optional<std::set<std::string>> ask_for_cameras();
  void check_with_daemon(const std::vector<std::string>& streams) const;
  void publish_only(const std::vector<std::string>& streams);

  const Participant& participant_;
  const std::vector<std::string> named_;
  const Settings settings_;
  bool has_met_daemon_ = false, has_said_it_waits_ = false;
  std::map<std::string, StreamTopics> published_;
  std::set<std::string> refused_;
};

}  // namespace fc::ros
