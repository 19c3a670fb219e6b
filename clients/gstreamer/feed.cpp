#include "feed.hpp"

#include <future>
#include <thread>

namespace fc::gst {

constexpr std::chrono::milliseconds kGlance(50);

// The library cannot interrupt a question to a daemon that hangs. So it is asked on a thread that can be left
// to time out by itself, and `call` owns all that it uses.
template <class Call>
auto Feed::await(Call call) const {
  std::packaged_task<decltype(call())()> task(std::move(call));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(kGlance) != std::future_status::ready) {
    if (flushing_) throw Flushing();
  }
  return result.get();
}

void Feed::set_subscriber(std::shared_ptr<framecast::Subscriber> subscriber) {
  const std::lock_guard lock(mutex_);
  subscriber_.swap(subscriber);
}

void Feed::subscribe(const std::string& stream, const Keys& keys, double wait_s) {
  set_subscriber(nullptr);
  framecast::Options options;
  for (const auto& key : keys) options.set(key.first, key.second);
  const auto start = std::chrono::steady_clock::now();
  while (!flushing_) {
    try {
      return set_subscriber(await([=] { return std::make_shared<framecast::Subscriber>(stream, options); }));
    } catch (const framecast::Error& error) {
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      if (error.code() != FRAMECAST_ERROR_NO_DAEMON || waited.count() >= wait_s) throw;
    }
    std::this_thread::sleep_for(kGlance);
  }
  throw Flushing();
}

std::optional<framecast::Frame> Feed::next(std::chrono::seconds timeout) {
  if (flushing_) throw Flushing();
  std::optional<framecast::Frame> frame = subscriber_->next(timeout);
  if (!frame && flushing_) throw Flushing();
  return frame;
}

framecast::State Feed::state() const {
  return await([subscriber = subscriber_] { return subscriber->state(); });
}

void Feed::set_flushing(bool flushing) {
  flushing_ = flushing;
  const std::lock_guard lock(mutex_);
  if (flushing && subscriber_) subscriber_->interrupt();
}

}  // namespace fc::gst
