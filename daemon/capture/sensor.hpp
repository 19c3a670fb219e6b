// A raw sensor's exposure and gain, for automatic exposure to drive.
#pragma once

#include <cstdint>
#include <optional>

namespace fc {

// One control, in its own units. It can take `least` plus any multiple of `step`, up to `most`.
struct Dial {
  int64_t value = 1, least = 1, most = 1, step = 1;
  bool is_proportional = true;  // to the picture's brightness, as far as its range tells
};

// A control that the sensor lacks is empty. One that the user has set cannot move.
struct Dials {
  std::optional<Dial> exposure, gain;
};

struct SensorState {
  Dials dials;
  bool is_unclaimed = false;  // neither the user nor a mode of the device looks after the exposure
};

// For one thread, which need not be the camera's. Methods may block, and throw SourceDown if the device has
// gone.
class Sensor {
 public:
  virtual ~Sensor() = default;

  // The exposure's `most` fits in a frame of `period_ns`.
  virtual SensorState read(int64_t period_ns) = 0;
  // take_over() and move() return false if the driver refuses a value.
  // Turns the device's own modes off, and makes sure that the sensor has the values that `dials` show.
  virtual bool take_over(const Dials& dials) = 0;
  // Writes the values that differ.
  virtual bool move(const Dials& from, const Dials& to) = 0;
  // Gives the device back the modes that take_over() turned off, if it has turned any off.
  virtual void hand_back() = 0;
  // How often streaming has started, which may undo take_over(). It never blocks.
  virtual uint64_t starts() const = 0;
};

}  // namespace fc
