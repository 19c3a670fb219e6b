// One camera's thread: open, capture, convert, publish, and open again after any trouble.
#pragma once

#include <thread>

#include "core/pulse.hpp"
#include "daemon/capture/source_opener.hpp"
#include "daemon/health/health.hpp"
#include "daemon/output/output_set.hpp"

namespace fc {

// The public methods are for the main thread, and only wait_until_stopped() waits.
class Camera {
 public:
  // An on_demand camera stays open this long after its last subscriber, so that a series of snapshots does
  // not cycle it.
  static constexpr int64_t kLinger = 2 * kSecond;

  Camera(const Context& context, CameraConfig config);
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;
  ~Camera();

  // Reserves the memory that the configuration implies, but opens nothing. Throws OverBudget.
  void reserve();
  size_t reserved_bytes() const;
  void start();
  // Closes the source and opens it again.
  void restart();
  // For on_demand: opens or closes the source, as subscribers come and go.
  void follow_demand();
  void request_stop();
  // Stops it, and has it give back its memory and send its subscribers away. `replaced`: another camera takes
  // its name.
  void retire(bool replaced);
  // False if the thread is still busy, as in a driver that does not return.
  bool wait_until_stopped(int64_t deadline_ns) const;
  bool has_ended() const { return stopped_.wait_until(0); }

  bool stuck() const { return pulse_.stuck(now_ns()); }
  void log_if_stuck();

  const CameraConfig& config() const { return config_; }
  const Health& health() const { return health_; }
  OutputSet& outputs() { return outputs_; }
  SourceOpener& opener() { return opener_; }

 private:
  void begin_thread();
  void run();
  void try_streaming();
  void stream();
  std::optional<Captured> next_frame(Source& source);
  void pause_outputs();
  void go_down(CameraState state, const char* code, const char* reason);
  void reserve_input(const ImageLayout& input, IoMethod io, bool keeps_previous);

  const Context context_;
  const CameraConfig config_;
  Health health_;
  SourceOpener opener_;
  Reservation input_reservation_;
  OutputSet outputs_;
  Pulse pulse_;

  // The main thread sets one of these flags, and then `interrupt_`.
  std::atomic<bool> wanted_, restarting_{false}, stopping_{false}, retired_{false};
  Event interrupt_, stopped_;
  int64_t last_watched_ns_ = INT64_MIN / 2;
  bool logged_as_stuck_ = false;
  std::thread thread_;
};

}  // namespace fc
