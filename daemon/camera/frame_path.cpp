#include "daemon/camera/frame_path.hpp"

#include <sched.h>

#include <algorithm>

#include "core/pulse.hpp"

namespace fc {
namespace {

Converter::Terms terms_for(const CameraConfig& config, bool direct) {
  // A real-time thread must not spin, nor wait for ordinary threads. And helpers would not keep to `cpus`.
  const bool ordinary = (::sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER;
  return {direct, ordinary, ordinary && config.cpus.empty()};
}

}  // namespace

FramePath::FramePath(const Context& context, const CameraConfig& config, const Feed& feed, Source& source,
                     bool direct, const OutputSet& outputs, Health& health)
    : poison_(context.poison),
      source_(source),
      outputs_(outputs),
      health_(health),
      production_(context, feed, terms_for(config, direct), [&source] { return source.intact(); }) {
  own_.reserve(kMaxOutputsPerCamera);
  lanes_.reserve(kMaxOutputsPerCamera);
  if (config.picture_check && !(direct && context.plan.pinned_is_uncached())) picture_check_.emplace();
}

// Returns whether any needs the picture.
bool FramePath::choose_outputs(const OutputSet::List& outputs, int64_t timestamp_ns) {
  own_.clear();
  lanes_.clear();
  for (const auto& output : outputs) {
    if (!output->ready() || !output->watched()) {
      output->pause();
    } else if (!production_.feed().needs(output->spec(), previous_ns_, timestamp_ns)) {
      continue;
    } else if (!output->lane()) {
      own_.push_back(output.get());
    } else if (output->lane()->busy()) {
      output->lane()->miss(previous_ns_, timestamp_ns);
    } else {
      lanes_.push_back(output->lane());
    }
  }
  return !own_.empty() || !lanes_.empty();
}

void FramePath::publish(Captured captured, const Event& stop) {
  const std::shared_ptr<const OutputSet::List> outputs = outputs_.list();
  if (choose_outputs(*outputs, captured.timestamp_ns) && captured.jpeg && !source_.decode(captured)) {
    production_.forget();
    health_.drops().add(Drop::kCorrupt);
    return;
  }
  if (own_.empty()) {
    production_.forget();
  } else {
    production_.load(captured.picture);
    publish_pass(captured, 0);
  }
  feed_lanes(captured);
  // Published together, the first field would never be anyone's latest frame.
  const Feed& feed = production_.feed();
  if (feed.passes == 2 && !own_.empty() && !Pulse::wait(stop, captured.dequeued_ns + feed.field_ns)) {
    captured.dequeued_ns = now_ns();
    publish_pass(captured, 1);
  }
  previous_ns_ = captured.timestamp_ns;
  check_picture(captured);
}

// Each takes a copy. Past a quarter of the frame's time the rest go without, and come first at the next
// frame.
void FramePath::feed_lanes(const Captured& captured) {
  if (lanes_.empty()) return;
  std::rotate(lanes_.begin(), lanes_.begin() + lane_turn_ % lanes_.size(), lanes_.end());
  const int64_t deadline_ns = now_ns() + production_.feed().field_ns / 2;
  for (Lane* lane : lanes_) {
    const bool in_time = lane == lanes_.front() || now_ns() < deadline_ns;
    lane_turn_ += in_time;
    if (!in_time || !lane->hand_over(captured, previous_ns_, source_))
      lane->miss(previous_ns_, captured.timestamp_ns);
  }
}

void FramePath::publish_pass(const Captured& captured, int pass) {
  const Production::Outcome outcome = production_.publish(own_, captured, previous_ns_, pass);
  if (outcome == Production::Outcome::kPublished) health_.published(now_ns() - captured.dequeued_ns);
  if (outcome == Production::Outcome::kSpoiled && !poison_.is_set()) health_.drops().add(Drop::kDamaged);
}

// Comes after the frame is out, so it adds no latency.
void FramePath::check_picture(Captured& captured) {
  const bool needs_decoding = captured.jpeg && !captured.picture.host.plane[0];
  const int64_t now = captured.dequeued_ns;
  if (!picture_check_ || !picture_check_->due(now, needs_decoding)) return;
  if (needs_decoding && !source_.decode(captured)) {
    picture_check_->skip(now);
    return;
  }
  health_.picture(picture_check_->look(captured.picture.host, captured.picture.colour.range, now), now);
}

}  // namespace fc
