// A thread for one costly output that a subscriber has asked for. On the camera's thread it would cost every
// other subscriber frames; here it is the only one to miss any.
#pragma once

#include <condition_variable>
#include <thread>

#include "daemon/output/production.hpp"

namespace fc {

// No method but the destructor waits for a conversion.
class Lane {
 public:
  // `direct`: its pictures come with device addresses. It reserves its own memory and one spare buffer.
  // Throws OverBudget or a failure to allocate.
  Lane(const Context& context, Feed feed, bool direct, const std::string& label);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  size_t reserved_bytes() const { return reservation_.bytes(); }
  // Only hand_over() makes it true. While it is false, the lane holds no frame and writes to no output.
  bool busy() const { return busy_; }

  // These two belong to the camera's thread, and are for a lane that is not busy.
  void hand_over(Order order, Frame keepable_picture, const Delivery& delivery);
  // What its last frame took, once.
  std::optional<int64_t> take_cost() { return std::exchange(took_ns_, std::nullopt); }

 private:
  void make_production();
  void run();
  void produce();
  void publish(int pass);
  bool wait_for_second_field();
  void fail(const std::exception& error);

  const Context context_;
  const Feed feed_;
  const bool direct_;
  Reservation reservation_;
  std::optional<Production> production_;  // empty after a failure, until the next picture
  bool failing_ = false;
  uint64_t last_stretch_ = 0;
  int64_t last_cost_ns_ = 0;

  // While it is busy, these belong to the lane's thread.
  std::vector<Order> orders_;  // just one
  Frame picture_;
  Delivery delivery_;
  std::optional<int64_t> took_ns_;

  PriorityMutex mutex_;
  std::condition_variable wake_;
  std::atomic<bool> busy_{false};
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace fc
