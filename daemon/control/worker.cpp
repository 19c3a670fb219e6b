#include "daemon/control/worker.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace fc {
namespace {

Worker::Completion run_task(Worker::Task task) {  // NOLINT(performance-unnecessary-value-param): it ends here
  try {
    return task();
  } catch (const std::exception& error) {
    spdlog::error("housekeeping failed: {}", error.what());
    return {};
  }
}

bool ends_within(const std::future<void>& thread, int64_t ns) {
  return thread.wait_for(std::chrono::nanoseconds(ns)) == std::future_status::ready;
}

}  // namespace

Worker::Worker() {
  const std::lock_guard lock(mutex_);
  start_thread();
}

Worker::~Worker() { stop(kNever); }

bool Worker::stop(int64_t deadline_ns) {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  if (deadline_ns == kNever) threads_.clear();
  return std::all_of(threads_.begin(), threads_.end(), [&](const std::future<void>& thread) {
    return ends_within(thread, deadline_ns - now_ns());
  });
}

void Worker::post(Queue queue, Task task) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({queue, std::move(task)});
  wake_.notify_one();
}

size_t Worker::waiting(Queue queue) const {
  const std::lock_guard lock(mutex_);
  return std::count_if(entries_.begin(), entries_.end(),
                       [&](const Entry& entry) { return entry.queue == queue; });
}

bool Worker::idle() const {
  const std::lock_guard lock(mutex_);
  return entries_.empty() && running_.empty() && completions_.empty();
}

int64_t Worker::relieve() {
  threads_.remove_if([](const std::future<void>& thread) { return ends_within(thread, 0); });
  const std::lock_guard lock(mutex_);
  if (stopping_ || first_runnable() == entries_.end()) return kNever;
  const int64_t now = now_ns();
  if (free_threads_ > 0) return now + kPatience;
  if (now < last_start_ns_ + kPatience) return last_start_ns_ + kPatience;
  try {
    start_thread();
  } catch (const std::system_error&) {
    // There is no thread to be had, so the task waits for one of those that there are.
  }
  return now + kPatience;
}

void Worker::start_thread() {
  threads_.push_back(std::async(std::launch::async, [this] { run(); }));
  ++free_threads_;
}

void Worker::complete() {
  done_.clear();
  std::unique_lock lock(mutex_);
  const std::deque<Completion> completions = std::exchange(completions_, {});
  lock.unlock();
  for (const Completion& completion : completions) completion();
}

std::deque<Worker::Entry>::iterator Worker::first_runnable() {
  return std::find_if(entries_.begin(), entries_.end(),
                      [&](const Entry& entry) { return running_.count(entry.queue) == 0; });
}

void Worker::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const auto found = first_runnable();
    const bool has_task = found != entries_.end();
    if (!has_task && free_threads_ > 1) break;  // one free thread is enough
    if (!has_task) {
      wake_.wait(lock);
      continue;
    }
    Entry entry = std::move(*found);
    entries_.erase(found);
    running_.insert(entry.queue);
    --free_threads_;
    last_start_ns_ = now_ns();
    lock.unlock();
    // What the task holds may be slow to free, so it goes before the lock is taken again.
    Completion completion = run_task(std::exchange(entry.task, nullptr));
    lock.lock();
    ++free_threads_;
    running_.erase(entry.queue);
    if (!completion) continue;
    completions_.push_back(std::move(completion));
    done_.set();
  }
  --free_threads_;
}

}  // namespace fc
