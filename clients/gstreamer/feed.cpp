#include "feed.hpp"

namespace fc::gst {

void Feed::set_subscriber(std::shared_ptr<framecast::Subscriber> subscriber) {
  const std::lock_guard lock(mutex_);
  subscriber_.swap(subscriber);
}

void Feed::subscribe(const std::string& stream, const Keys& keys, double wait_s) {
  set_subscriber(nullptr);
  framecast::Options options;
  for (const auto& key : keys) options.set(key.first, key.second);
  const auto make = [=] { return std::make_shared<framecast::Subscriber>(stream, options); };
  set_subscriber(await_daemon(make, wait_s, flushing_));
}

std::optional<framecast::Frame> Feed::next(std::chrono::seconds timeout) {
  if (flushing_) throw Flushing();
  std::optional<framecast::Frame> frame = subscriber_->next(timeout);
  if (!frame && flushing_) throw Flushing();
  return frame;
}

framecast::State Feed::state() const {
  return await([subscriber = subscriber_] { return subscriber->state(); }, flushing_);
}

void Feed::set_flushing(bool flushing) {
  flushing_ = flushing;
  const std::lock_guard lock(mutex_);
  if (flushing && subscriber_) subscriber_->interrupt();
}

}  // namespace fc::gst
