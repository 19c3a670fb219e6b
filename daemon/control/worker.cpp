#include "daemon/control/worker.hpp"

#include <spdlog/spdlog.h>

namespace fc {

Worker::Worker()
    : thread_([this] {
        run();
        ended_.set();
      }) {}

Worker::~Worker() {
  stop(0);
  thread_.join();
}

bool Worker::stop(int64_t deadline_ns) {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  return ended_.wait_until(deadline_ns);
}

void Worker::post(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

size_t Worker::waiting() const {
  const std::lock_guard lock(mutex_);
  return tasks_.size();
}

void Worker::complete() {
  done_.clear();
  std::unique_lock lock(mutex_);
  const std::deque<Completion> completions = std::exchange(completions_, {});
  lock.unlock();
  for (const Completion& completion : completions) completion();
}

void Worker::run() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_.wait(lock, [this] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    Completion completion;
    try {
      completion = task();
    } catch (const std::exception& error) {
      spdlog::error("housekeeping failed: {}", error.what());
    }
    task = nullptr;  // what it holds may be slow to free
    lock.lock();
    if (!completion) continue;
    completions_.push_back(std::move(completion));
    done_.set();
  }
}

}  // namespace fc
