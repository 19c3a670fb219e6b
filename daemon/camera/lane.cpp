#include "daemon/camera/lane.hpp"

#include <spdlog/spdlog.h>

#include "daemon/camera/checkpoints.hpp"
#include "daemon/camera/thread_policy.hpp"

namespace fc {

Lane::Lane(const Context& context, Feed feed, bool direct, const std::string& label)
    : context_(context), feed_(std::move(feed)), direct_(direct), reservation_(context.budget) {
  reservation_.resize(lane_bytes(context.plan, feed_.mode.layout, feed_.keeps_previous()),
                      "a thread of its own for " + label, "its size");
  make_production();
  reservation_.set_taken(true);
  orders_.reserve(1);
  thread_ = std::thread([this] { run(); });
}

Lane::~Lane() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Lane::make_production() {
  Converter::Terms terms;
  terms.direct = direct_;
  terms.gives_way = true;
  production_.emplace(context_, feed_, terms);
}

void Lane::hand_over(Order order, Frame keepable_picture, const Delivery& delivery) {
  orders_.push_back(std::move(order));
  picture_ = std::move(keepable_picture);
  delivery_ = {delivery.stamp, delivery.previous_ns, /*jpeg=*/nullptr, delivery.tuning};
  {
    const std::lock_guard lock(mutex_);
    busy_ = true;
  }
  wake_.notify_one();
}

void Lane::run() {
  give_way_to_cameras("lane");
  for (;;) {
    {
      std::unique_lock<std::mutex> lock(mutex_);
      wake_.wait(lock, [this] { return busy_ || stopping_; });
      if (stopping_) return;
    }
    try {
      produce();
    } catch (const std::exception& error) {
      fail(error);
    }
    took_ns_ = orders_.front().took_ns;
    orders_.clear();
    picture_ = {};
    busy_ = false;
  }
}

void Lane::produce() {
  if (!production_) make_production();
  const uint64_t stretch = orders_.front().stretch;
  if (stretch != last_stretch_) production_->forget();
  last_stretch_ = stretch;
  production_->load(picture_);
  publish(0);
  failing_ = false;
  if (feed_.passes == 1) return;
  const bool goes_on = wait_for_second_field();
  if (!goes_on) return;
  delivery_.stamp.dequeued_ns = now_ns();
  publish(1);
}

void Lane::publish(int pass) {
  Order& order = orders_.front();
  const std::optional<Rate> rate = feed_.rate_of(order.output->spec(), delivery_.stamp.fps);
  const int64_t period_ns = rate ? rate->period_ns() : feed_.pass_period_ns();
  LaneTurn turn(order, period_ns, /*is_hopeless=*/last_cost_ns_ > period_ns);
  order.checkpoint = &turn;
  production_->publish(orders_, delivery_, pass);
  order.checkpoint = nullptr;
  last_cost_ns_ = order.took_ns.value_or(last_cost_ns_);
}

// Returns false if the lane is told to stop first.
bool Lane::wait_for_second_field() {
  const std::chrono::nanoseconds left(delivery_.stamp.dequeued_ns + feed_.field_ns - now_ns());
  std::unique_lock<std::mutex> lock(mutex_);
  return !wake_.wait_for(lock, left, [this] { return stopping_; });
}

// Unless the GPU is lost, the camera and its other outputs go on.
void Lane::fail(const std::exception& error) {
  Output& output = *orders_.front().output;
  production_.reset();
  output.count_drop();
  if (!failing_ || is_sticky(error)) spdlog::error("{} loses frames: {}", output.label(), error.what());
  failing_ = true;
  if (is_sticky(error)) context_.poison.set();
}

}  // namespace fc
