// A thread for slow work, so that the control socket keeps answering.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "core/posix.hpp"

namespace fc {

class Worker {
 public:
  using Completion = std::function<void()>;  // runs on the owner's thread
  using Task = std::function<Completion()>;  // runs on the worker, in order; may return an empty completion

  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Drops the tasks that have not started.
  ~Worker();

  void post(Task task);
  // Tasks that have not started.
  size_t waiting() const;
  // Starts no more tasks. False if one is still running at the deadline.
  bool stop(int64_t deadline_ns);

  // Call complete() whenever this is readable.
  int fd() const { return done_.fd(); }
  void complete();

 private:
  void run();

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  std::deque<Completion> completions_;
  bool stopping_ = false;
  Event done_, ended_;
  std::thread thread_;
};

}  // namespace fc
