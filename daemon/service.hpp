// The running daemon: its sockets, its cameras and the main loop.
#pragma once

#include "daemon/requests.hpp"
#include "ipc/server/dir_lock.hpp"

namespace fc {

class Service {
 public:
  // Starts every camera. Throws OverBudget, before any device opens, if the configuration does not fit.
  Service(const Config& config, const DirLock& lock, MemoryPlan plan, VideoSystem& video);
  ~Service();

  // Serves until `stop_fd` is readable. Returns false if a sticky CUDA error ended it instead.
  bool run(int stop_fd);
  // False if a camera is still stuck in its driver. The destructor would wait for it.
  bool stop_cameras(int64_t deadline_ns);

 private:
  void sweep();

  const MemoryPlan plan_;
  MemoryBudget budget_;
  Publisher publisher_;
  Poison poison_;
  const Context context_;
  Cameras cameras_;
  Worker worker_;
  Requests requests_;
  ControlServer control_;
};

}  // namespace fc
