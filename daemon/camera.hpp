// One camera's thread: open, capture, convert, publish, and open again after any trouble.
#pragma once

#include <thread>

#include "daemon/capture/source_opener.hpp"
#include "daemon/health.hpp"
#include "daemon/output_set.hpp"

namespace fc {

class Camera {
 public:
  // Reserves the memory that the configuration implies, but opens nothing. Throws OverBudget.
  Camera(const Context& context, CameraConfig config);
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;
  ~Camera();

  void start();
  void request_stop() const { stop_.set(); }
  // False if the thread is still busy, as in a driver that does not return.
  bool wait_until_stopped(int64_t deadline_ns) const;

  const CameraConfig& config() const { return config_; }
  const Health& health() const { return health_; }
  OutputSet& outputs() { return outputs_; }

 private:
  void run();
  bool try_streaming();
  void stream();
  std::optional<Captured> next_frame(Source& source);
  void go_down(CameraState state, const char* code, const char* reason);
  void reserve_input(const ImageLayout& input, IoMethod io, bool keeps_previous);

  const Context context_;
  const CameraConfig config_;
  Health health_;
  SourceOpener opener_;
  Reservation input_reservation_;
  OutputSet outputs_;
  Event stop_, stopped_;
  std::thread thread_;
};

}  // namespace fc
