// Threads for slow work, so that the control socket keeps answering.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <list>
#include <mutex>
#include <set>

#include "core/posix.hpp"
#include "core/time.hpp"

namespace fc {

// The tasks of one queue run in order, one at a time. One thread serves all queues until a task holds it up,
// and then another starts. So a camera that is stuck delays only its own queue. All methods belong to the
// owner's thread.
class Worker {
 public:
  using Queue = const void*;                 // the address of whatever its tasks work on
  using Completion = std::function<void()>;  // runs on the owner's thread
  using Task = std::function<Completion()>;  // may return an empty completion

  // How long a task may keep those of other queues waiting.
  static constexpr int64_t kPatience = 10 * kMillisecond;

  Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Drops the tasks that have not started.
  ~Worker();

  void post(Queue queue, Task task);
  // Its tasks that have not started.
  size_t waiting(Queue queue) const;
  // Whether no task waits or runs, and no completion is left.
  bool idle() const;
  // Starts another thread if every one is held up while a task could run. Returns when to call it again, if
  // nothing is posted before then.
  int64_t relieve();
  // Starts no more tasks. False if one is still running at the deadline.
  bool stop(int64_t deadline_ns);

  // Call complete() whenever this is readable.
  int fd() const { return done_.fd(); }
  void complete();

 private:
  struct Entry {
    Queue queue;
    Task task;
  };

  void start_thread();
  void run();
  std::deque<Entry>::iterator first_runnable();

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Entry> entries_;
  std::set<Queue> running_;
  std::deque<Completion> completions_;
  size_t free_threads_ = 0;  // those that run no task
  int64_t last_start_ns_ = 0;
  bool stopping_ = false;
  Event done_;
  std::list<std::future<void>> threads_;  // destroying one waits for its thread
};

}  // namespace fc
