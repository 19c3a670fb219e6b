#include "daemon/tune/tuner.hpp"

#include <algorithm>
#include <cmath>

namespace fc {
namespace {

// The share of the way to a frame's own value that each frame goes. Nine tenths take 11 frames.
constexpr float kFollowingRate = 0.2F;

float towards(float value, float goal) { return value + kFollowingRate * (goal - value); }

PixelFormat true_format_of(const Feed& feed) {
  const PixelFormat format = feed.mode.layout.format;
  return feed.swaps_red_blue ? with_red_and_blue_swapped(format) : format;
}

}  // namespace

Tuner::Tuner(const Feed& feed, const LiveIsp& isp, Sensor* sensor)
    : isp_(isp),
      period_ns_(feed.pass_period_ns()),
      grid_(true_format_of(feed)),
      shift_(feed.mode.sample_shift, feed.mode.shift_rule) {
  if (sensor) exposure_.emplace(*sensor);
}

void Tuner::look(const ConstImage& picture, std::optional<Rate> fps) {
  has_looked_ = true;
  grid_.take(picture);
  shift_.look(grid_);
  if (is_bayer(grid_.format())) {
    follow_light(fps);
  } else {
    follow_range();
  }
}

void Tuner::follow_range() {
  const std::optional<Window> seen = grid_.usual_range(shift_.shift());
  if (!seen) return;
  const Window before = window_.value_or(*seen);
  window_ = {towards(before.low, seen->low), towards(before.high, seen->high)};
}

void Tuner::follow_light(std::optional<Rate> fps) {
  const IspConfig isp = isp_.get().value_or(IspConfig());
  const SceneLight light = measure_light(grid_, shift_.shift(), tuning_for(isp).development);
  if (light.gains) {
    const Gains before = gains_.value_or(*light.gains);
    gains_ = {towards(before.red, light.gains->red), towards(before.blue, light.gains->blue)};
  }
  // A rate that has fallen allows no longer exposure, since the exposure may be why it fell.
  const int64_t period_ns = std::min(period_ns_, fps ? fps->period_ns() : period_ns_);
  if (exposure_) exposure_->post({light.brightness, period_ns, isp.auto_exposure});
}

Tuning Tuner::tuning_for(const IspConfig& isp) const {
  const PixelFormat format = grid_.format();
  Development development{isp.black_level, isp.white_level.value_or(largest_sample(format)),
                          isp.white_balance.value_or(gains_.value_or(Gains())), isp.demosaic};
  for (size_t n = 0; n < isp.colour_matrix.size(); ++n)
    development.matrix[n / 3][n % 3] = isp.colour_matrix[n];
  development.gamma = isp.gamma;
  return {shift_.shift(), window_.value_or(whole_range(format)), development};
}

TuningReport Tuner::report() const {
  return {tuning(), exposure_ ? exposure_->report() : ExposureReport(), shift_.better_shift()};
}

}  // namespace fc
