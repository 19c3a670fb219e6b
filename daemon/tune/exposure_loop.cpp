#include "daemon/tune/exposure_loop.hpp"

#include <algorithm>
#include <cmath>

namespace fc {
namespace {

// Most sensors show a change in the third frame. One more allows for a frame that was already on its way.
constexpr int kLeastWait = 4, kLongestWait = 8;

// In stops.
constexpr double kStartingError = 0.2, kSettledError = 0.07, kLeastImprovement = 0.04;
constexpr double kLargestCorrection = 4;
constexpr double kUsualGainRange = 6;  // of a control whose units are unknown

constexpr double kDarkest = 1.0 / 4096;
constexpr double kMostlyClipped = 0.6;  // a brighter picture understates its light

// The light is proportional to a dial's distance from `zero`. With no `zero`, each step multiplies it alike.
double stops_at(const Dial& dial, std::optional<double> zero, int64_t value) {
  if (zero) return std::log2(static_cast<double>(std::max(value, dial.least)) - *zero);
  return kUsualGainRange * static_cast<double>(value - dial.least) /
         static_cast<double>(dial.most - dial.least);
}

// Moves a dial by as near to `stops` as it can go, and returns how far that was.
double turn_dial(std::optional<Dial>& maybe_dial, double stops, std::optional<double> zero = 0) {
  if (!maybe_dial || maybe_dial->least == maybe_dial->most) return 0;
  Dial& dial = *maybe_dial;
  const auto least = static_cast<double>(dial.least), most = static_cast<double>(dial.most);
  const double from = stops_at(dial, zero, dial.value), to = from + stops;
  const double ideal = zero ? *zero + std::exp2(to) : least + (most - least) * to / kUsualGainRange;
  const double steps = (std::clamp(ideal, least, most) - least) / static_cast<double>(dial.step);
  const int64_t below = dial.least + static_cast<int64_t>(steps) * dial.step;
  const int64_t above = std::min(below + dial.step, dial.most);
  dial.value = to - stops_at(dial, zero, below) <= stops_at(dial, zero, above) - to ? below : above;
  return stops_at(dial, zero, dial.value) - from;
}

bool can_rise(const std::optional<Dial>& dial) { return dial && dial->value < dial->most; }
bool can_fall(const std::optional<Dial>& dial) { return dial && dial->value > dial->least; }

}  // namespace

double ExposureLoop::error() const { return std::log2(kTargetBrightness / brightness_); }

// Counts a frame.
bool ExposureLoop::has_waited_for(Correction& correction) {
  constexpr double kNoticeable = 0.03, kUnmistakable = 0.25;
  ++correction.frames;
  // A change the other way is the scene's, or that of an earlier correction.
  const double change = std::copysign(1.0, correction.wanted) * std::log2(brightness_ / correction.from);
  const bool is_real = correction.exposure != 0 || correction.gain != 0;
  if (is_real && !correction.has_shown && change > kNoticeable) {
    correction.has_shown = true;
    if (change > kUnmistakable) delay_ = correction.frames;
  }
  const bool has_yet_to_show = is_real && !correction.has_shown && brightness_ < kMostlyClipped;
  return correction.frames >= (has_yet_to_show ? kLongestWait : std::max(kLeastWait, delay_));
}

// A linear gain such as 1 + n/16 does most of its work in its first few steps, so no one effect describes it.
void ExposureLoop::learn_gain(const Correction& correction, double stops) {
  constexpr double kLeastLinearRange = 50;  // the effect alone copes with a gain that multiplies by less
  const Dial& dial = correction.gain_before;
  const double ratio = std::exp2(stops);
  const double zero = (ratio * dial.value - correction.gain_after) / (ratio - 1);
  const bool is_linear = zero < dial.least && dial.most - zero > kLeastLinearRange * (dial.least - zero);
  learnt_zero_ = is_linear ? std::optional(zero) : std::nullopt;
  const double expected =
      stops_at(dial, zero_of(dial), correction.gain_after) - stops_at(dial, zero_of(dial), dial.value);
  gain_effect_ = std::clamp(stops / expected, 0.125, 8.0);
}

std::optional<double> ExposureLoop::zero_of(const Dial& gain) const {
  if (gain.is_proportional) return 0.0;
  // A driver may have changed the range since.
  return learnt_zero_ < gain.least ? learnt_zero_ : std::nullopt;
}

double ExposureLoop::turn_gain(std::optional<Dial>& gain, double stops) const {
  return gain ? turn_dial(gain, stops / gain_effect_, zero_of(*gain)) : 0;
}

void ExposureLoop::learn_from(const Correction& correction) {
  constexpr double kLeastTelling = 0.05;
  const double by_gain = std::log2(brightness_ / correction.from) - correction.exposure;
  const bool is_mostly_gain = std::max(std::abs(correction.gain), std::abs(by_gain)) >
                              std::max(kLeastTelling, std::abs(correction.exposure) / 2);
  const bool tells = is_mostly_gain && correction.from < kMostlyClipped && by_gain * correction.gain > 0;
  if (tells) learn_gain(correction, by_gain);

  const bool overshot = correction.wanted != 0 && error() / correction.wanted < -0.75;
  boldness_ = overshot ? std::max(boldness_ / 2, 0.25) : std::min(boldness_ * 2, 1.0);
}

bool ExposureLoop::wants_correction(double brightness) {
  brightness_ = std::max(brightness, kDarkest);
  if (awaited_) {
    if (!has_waited_for(*awaited_)) return false;
    learn_from(*awaited_);
    awaited_.reset();
  }
  is_settled_ = std::abs(error()) < (is_settled_ ? kStartingError : kSettledError);
  return !is_settled_;
}

Dials ExposureLoop::correct(const Dials& dials) {
  const double wanted = std::clamp(error(), -kLargestCorrection, kLargestCorrection);
  const double aim = boldness_ * wanted;
  Dials next = dials;
  Correction correction{brightness_, wanted, 0, 0};
  if (wanted > 0) {
    correction.exposure = turn_dial(next.exposure, aim);
    if (!can_rise(next.exposure)) correction.gain = turn_gain(next.gain, aim - correction.exposure);
  } else {
    correction.gain = turn_gain(next.gain, aim);
    if (!can_fall(next.gain))
      correction.exposure = turn_dial(next.exposure, aim - correction.gain * gain_effect_);
  }
  correction.gain_before = dials.gain.value_or(Dial());
  correction.gain_after = next.gain.value_or(Dial()).value;
  // A coarse dial must not hop between two values that are equally wrong.
  const double left = wanted - correction.exposure - correction.gain * gain_effect_;
  const bool helps = std::abs(left) < std::abs(wanted) - kLeastImprovement;
  awaited_ = helps ? correction : Correction();
  return helps ? next : dials;
}

}  // namespace fc
