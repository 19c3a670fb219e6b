// A thread for one costly output that a subscriber has asked for. On the camera's thread it would cost every
// other subscriber frames; here it is the only one to miss any.
#pragma once

#include <condition_variable>
#include <thread>

#include "daemon/output/production.hpp"

namespace fc {

// The methods belong to the camera's thread, and none waits for a conversion.
class Lane {
 public:
  // Throws a failure to allocate.
  Lane(const Context& context, Feed feed, Output& output);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  // Waits for the conversion under way, and does not publish it.
  ~Lane();

  // For any thread. Only hand_over() makes it true.
  bool busy() const;
  // Counts the frames that a picture would have given.
  void miss(int64_t previous_ns, int64_t timestamp_ns);
  // Unless busy: copies the picture, since the source is about to have it back. False if it was damaged.
  bool hand_over(const Captured& captured, int64_t previous_ns, Source& source);
  // As Output::pause(). A conversion under way is not published.
  void pause();

 private:
  void make_production();
  void run();
  void produce();
  void fail(const std::exception& error);
  void rest();

  const Context context_;
  const Feed feed_;
  const std::vector<Output*> outputs_;  // just one
  const HostBuffer buffer_;
  std::optional<Production> production_;  // empty after a failure, until the next picture
  bool failing_ = false;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  // While this is set, the lane's thread has the output, the production and the picture.
  bool busy_ = false;
  bool stopping_ = false;
  std::atomic<bool> cancelled_{false};
  Captured captured_{};
  int64_t previous_ns_ = 0;
  std::thread thread_;
};

}  // namespace fc
