// Decides a sensor's exposure and gain from the brightness of its frames.
#pragma once

#include "daemon/capture/sensor.hpp"

namespace fc {

// It makes one whole correction, and then waits until the frames show it. So it needs to know neither the
// sensor's delay nor the units of its gain, whose effect it learns from each correction.
class ExposureLoop {
 public:
  // Green is then about 18% of white, which is the usual mid-gray.
  static constexpr double kTargetBrightness = 0.16;

  // Takes in a frame. If it returns true, correct() is to be called before the next.
  bool wants_correction(double brightness);
  // Exposure rises before gain does, and falls after it, since gain adds noise.
  Dials correct(const Dials& dials);
  // The sensor has been given other values, which its next few frames do not show.
  void expect_change() { awaited_ = Correction(); }
  bool is_waiting() const { return awaited_.has_value(); }

 private:
  // Amounts of light are in stops: 1 is twice as much.
  struct Correction {
    double from = 1;  // the brightness before it
    double wanted = 0;
    double exposure = 0;  // its two parts. The gain's is by the guess at its units
    double gain = 0;
    Dial gain_before;
    int64_t gain_after = 0;
    int frames = 0;  // since it was made
    bool has_shown = false;
  };

  bool has_waited_for(Correction& correction);
  void learn_from(const Correction& correction);
  void learn_gain(const Correction& correction, double stops);
  std::optional<double> zero_of(const Dial& gain) const;
  double turn_gain(std::optional<Dial>& gain, double stops) const;
  double error() const;

  double brightness_ = 0;
  std::optional<Correction> awaited_;
  int delay_ = 0;  // the frames that the last large correction took to show
  bool is_settled_ = false;
  double gain_effect_ = 1;             // what a change of gain really does, over that guess
  std::optional<double> learnt_zero_;  // the value that would be black, if the gain has proved linear
  double boldness_ = 1;                // the share of an error to correct
};

}  // namespace fc
