// A subscription whose every wait can be cut short, as GStreamer needs to stop a pipeline.
#pragma once

#include <atomic>
#include <framecast/framecast.hpp>
#include <mutex>

#include "caps.hpp"
#include "waiting.hpp"

namespace fc::gst {

// set_flushing() is for any thread, the rest for the streaming thread.
class Feed {
 public:
  // Takes the place of any earlier subscription. Waits that long for a daemon, which may be for ever.
  void subscribe(const std::string& stream, const Keys& options, double wait_s);
  bool is_subscribed() const { return subscriber_ != nullptr; }

  std::optional<framecast::Frame> next(std::chrono::seconds timeout);
  bool has_ended() const { return subscriber_->ended(); }
  framecast::State state() const;

  void set_flushing(bool flushing);

 private:
  void set_subscriber(std::shared_ptr<framecast::Subscriber> subscriber);

  std::atomic<bool> flushing_{false};
  std::mutex mutex_;  // guards writes to subscriber_, and reads by other threads
  std::shared_ptr<framecast::Subscriber> subscriber_;
};

}  // namespace fc::gst
