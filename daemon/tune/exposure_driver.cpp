#include "daemon/tune/exposure_driver.hpp"

#include <pthread.h>

#include <utility>

namespace fc {
namespace {

// A user or the device may change the controls too.
constexpr uint64_t kFramesBetweenReadings = 15;

std::optional<int64_t> value_of(const std::optional<Dial>& dial) {
  return dial ? std::optional(dial->value) : std::nullopt;
}

bool can_move(const std::optional<Dial>& dial) { return dial && dial->least < dial->most; }

bool exposes_too_long(const Dials& dials) {
  return dials.exposure && dials.exposure->value > dials.exposure->most;
}

}  // namespace

ExposureDriver::~ExposureDriver() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void ExposureDriver::post(const Sighting& sighting) {
  {
    const std::lock_guard lock(mutex_);
    sighting_ = sighting;
  }
  wake_.notify_one();
}

ExposureReport ExposureDriver::report() const {
  const std::lock_guard lock(mutex_);
  return report_;
}

std::optional<ExposureDriver::Sighting> ExposureDriver::take_sighting() {
  std::unique_lock<std::mutex> lock(mutex_);
  wake_.wait(lock, [this] { return sighting_ || stopping_; });
  return stopping_ ? std::nullopt : std::exchange(sighting_, std::nullopt);
}

void ExposureDriver::run() {
  ::pthread_setname_np(::pthread_self(), "exposure");
  while (const std::optional<Sighting> sighting = take_sighting()) {
    try {
      follow(*sighting);
    } catch (const std::exception&) {
      // The device has gone, which the camera's thread finds out and reports for itself.
      drives_ = false;
    }
  }
  try {
    sensor_.hand_back();
  } catch (const std::exception&) {
    // A device that has gone comes back with its own modes on.
  }
}

void ExposureDriver::follow(const Sighting& sighting) {
  const uint64_t starts = sensor_.starts();
  const bool has_restarted = std::exchange(starts_, starts) != starts;
  if (has_restarted) drives_ = false;
  if (frames_++ % kFramesBetweenReadings == 0 || has_restarted) read_sensor(sighting);
  if (!drives_ || !loop_.wants_correction(sighting.brightness)) return;
  read_sensor(sighting);
  if (!drives_ || loop_.is_waiting()) return;
  const Dials next = loop_.correct(dials_);
  if (value_of(next.exposure) == value_of(dials_.exposure) && value_of(next.gain) == value_of(dials_.gain))
    return;
  was_refused_ = !sensor_.move(dials_, next);
  read_sensor(sighting);
  // The loop counts the sensor's delay from the end of the write.
  const std::lock_guard lock(mutex_);
  sighting_.reset();
}

void ExposureDriver::read_sensor(const Sighting& sighting) {
  SensorState state = sensor_.read(sighting.period_ns);
  const bool has_dials = state.dials.exposure || state.dials.gain;
  const bool is_wanted = sighting.auto_exposure.value_or(state.is_unclaimed && has_dials);
  const bool drove = std::exchange(drives_, is_wanted && has_dials);
  if (drives_ && (!drove || exposes_too_long(state.dials))) {
    was_refused_ = !sensor_.take_over(state.dials);
    state = sensor_.read(sighting.period_ns);
    loop_.expect_change();
  }
  if (!drives_) sensor_.hand_back();
  dials_ = state.dials;

  ExposureReport report{value_of(dials_.exposure), value_of(dials_.gain), drives_};
  if (is_wanted && !has_dials) report.trouble = "the device has no exposure or gain control";
  if (drives_ && !can_move(dials_.exposure) && !can_move(dials_.gain))
    report.trouble = "no exposure or gain control is left for it to change";
  if (drives_ && was_refused_) report.trouble = "the driver refuses to change its exposure or gain";
  const std::lock_guard lock(mutex_);
  report_ = report;
}

}  // namespace fc
