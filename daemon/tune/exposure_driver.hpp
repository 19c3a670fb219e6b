// Runs automatic exposure on a thread of its own, since a write to a sensor can take longer than a frame.
#pragma once

#include <condition_variable>
#include <thread>

#include "core/priority_mutex.hpp"
#include "daemon/frame/tuning.hpp"
#include "daemon/tune/exposure_loop.hpp"

namespace fc {

// Only the destructor waits for the sensor.
class ExposureDriver {
 public:
  struct Sighting {
    double brightness;
    int64_t period_ns;
    std::optional<bool> auto_exposure;  // as configured
  };

  explicit ExposureDriver(Sensor& sensor) : sensor_(sensor), thread_([this] { run(); }) {}
  ExposureDriver(const ExposureDriver&) = delete;
  ExposureDriver& operator=(const ExposureDriver&) = delete;
  ~ExposureDriver();

  // For each frame. It takes the place of one that the thread has not got to.
  void post(const Sighting& sighting);
  ExposureReport report() const;

 private:
  void run();
  std::optional<Sighting> take_sighting();
  void follow(const Sighting& sighting);
  void read_sensor(const Sighting& sighting);

  // These belong to the thread.
  Sensor& sensor_;
  ExposureLoop loop_;
  Dials dials_;
  bool drives_ = false, was_refused_ = false;
  uint64_t frames_ = 0, starts_ = 0;

  mutable PriorityMutex mutex_;
  std::condition_variable wake_;
  std::optional<Sighting> sighting_;
  ExposureReport report_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace fc
