// The requests that change a running daemon: controls, set, restart and reload.
#pragma once

#include "daemon/camera/fleet.hpp"
#include "daemon/control/worker.hpp"
#include "ipc/server/control_server.hpp"

namespace fc {

using Replier = std::function<void(uint64_t peer, Reply reply)>;

// Belongs to the main thread. What waits for a driver and what waits for a disk each go to a worker of their
// own, so that neither holds up the other, nor a subscriber's attach.
class LiveControl {
 public:
  LiveControl(Fleet& fleet, ConfigLoader load, Replier replier)
      : fleet_(fleet), load_(std::move(load)), replier_(std::move(replier)) {}

  static bool handles(const std::string& op);
  // As ControlHandler::request().
  std::optional<Reply> request(uint64_t peer, const Json& request);
  // For SIGHUP. The outcome goes to the log.
  void reload_unasked();

  Worker& errands() { return errands_; }
  Worker& reader() { return reader_; }

 private:
  void run_errand(uint64_t peer, std::function<Json()> errand);
  void reload(uint64_t peer);
  void apply(uint64_t peer, Config config);
  void refuse_reload(uint64_t peer, const std::exception_ptr& cause);

  Fleet& fleet_;
  const ConfigLoader load_;
  const Replier replier_;
  std::atomic<bool> unasked_reload_queued_{false};  // and the file is not yet being read
  Worker errands_, reader_;                         // last: their tasks use the rest
};

}  // namespace fc
