#include "ipc/server/publisher.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "core/text.hpp"
#include "ipc/server/dir_lock.hpp"
#include "ipc/socket_dir.hpp"

namespace fc {
namespace {

constexpr size_t kMaxHandleBytes = 512;
constexpr size_t kMaxSubscriptionBytes = 256;  // longer than any topic
constexpr int kQueuedMessages = 256;           // for each subscriber that does not read
constexpr int kSubscriptionsPerTurn = 16;

}  // namespace

Topic::Topic(Publisher& publisher, std::string name) : publisher_(publisher), name_(std::move(name)) {
  last_.reserve(kMaxHandleBytes);
  const std::lock_guard lock(publisher_.mutex_);
  publisher_.topics_.push_back(this);
  watched_ = publisher_.has_subscription(name_);
}

Topic::~Topic() {
  const std::lock_guard lock(publisher_.mutex_);
  auto& topics = publisher_.topics_;
  topics.erase(std::find(topics.begin(), topics.end(), this));
}

void Topic::publish(std::string_view body) {
  const std::lock_guard lock(publisher_.mutex_);
  if (muted_) return;
  last_.assign(body);
  if (!watched()) return;
  publisher_.send(*this);
  if (publisher_.socket_.readable()) publisher_.more_.set();
}

void Topic::publish_handle(uint32_t slot, const framecast_frame_info& info) {
  char body[kMaxHandleBytes];
  const int length = std::snprintf(
      body, sizeof body,
      R"({"epoch":%)" PRIu64 R"(,"slot":%u,"sequence":%)" PRIu64
      R"(,"format":"%s","width":%u,"height":%u,"stride":%u,"size":%)" PRIu64 R"(,"timestamp_ns":%)" PRId64
      R"(,"realtime_ns":%)" PRId64 R"(,"dequeued_ns":%)" PRId64 R"(,"published_ns":%)" PRId64 "}",
      info.epoch, slot, info.sequence, info.format, info.width, info.height, info.planes[0].stride, info.size,
      info.timestamp_ns, info.realtime_ns, info.dequeued_ns, info.published_ns);
  publish({body, static_cast<size_t>(length)});
}

void Topic::forget() {
  const std::lock_guard lock(publisher_.mutex_);
  last_.clear();
}

void Topic::mute() {
  const std::lock_guard lock(publisher_.mutex_);
  last_.clear();
  muted_ = true;
}

Publisher::Publisher(const std::string& dir) : socket_(context_, ZMQ_XPUB) {
  socket_.set(ZMQ_XPUB_VERBOSE, 1);
  socket_.set(ZMQ_SNDHWM, kQueuedMessages);
  socket_.set(ZMQ_MAXMSGSIZE, int64_t{kMaxSubscriptionBytes});
  listen(dir);
  poll_set_.add(socket_.fd());
  poll_set_.add(more_.fd());
}

// libzmq would delete a socket of its own making by name, which may by then be another daemon's.
void Publisher::listen(const std::string& dir) {
  UniqueFd listener = listen_at(frames_address(dir));
  const std::string endpoint = frames_endpoint(dir);
  const std::lock_guard lock(mutex_);
  socket_.set(ZMQ_USE_FD, listener.get());
  if (zmq_bind(socket_.get(), endpoint.c_str()) != 0) throw_errno("cannot bind " + quote(endpoint));
  listener.release();
  more_.set();
}

bool Publisher::has_subscription(std::string_view topic) const {
  for (size_t length = 0; length <= topic.size(); ++length) {
    if (prefixes_.count(topic.substr(0, length)) != 0) return true;
  }
  return false;
}

// A full queue drops the message for that subscriber alone, who then has others to wake it.
void Publisher::send(const Topic& topic) {
  const auto send_part = [&](const std::string& part, int flags) {
    while (zmq_send(socket_.get(), part.data(), part.size(), flags | ZMQ_DONTWAIT) < 0 && errno == EINTR)
      continue;
  };
  send_part(topic.name_, ZMQ_SNDMORE);
  send_part(topic.last_, 0);
}

void Publisher::serve() {
  more_.clear();
  for (int turn = 0; turn < kSubscriptionsPerTurn; ++turn) {
    const std::lock_guard lock(mutex_);
    char message[kMaxSubscriptionBytes + 1];
    const int length = zmq_recv(socket_.get(), message, sizeof message, ZMQ_DONTWAIT);
    if (length < 0 && errno == EAGAIN) return;
    if (length < 1 || length > static_cast<int>(sizeof message) || (message[0] != 0 && message[0] != 1))
      continue;
    const bool joined = message[0] == 1;
    const std::string prefix(message + 1, length - 1);
    // ZeroMQ passes on every subscription to a prefix, but only the last cancellation.
    if (joined) {
      prefixes_.insert(prefix);
    } else {
      prefixes_.erase(prefix);
    }
    for (Topic* topic : topics_) {
      if (topic->name_.compare(0, prefix.size(), prefix) != 0) continue;
      topic->watched_ = joined || has_subscription(topic->name_);
      if (joined && !topic->last_.empty()) send(*topic);
    }
  }
  more_.set();
}

}  // namespace fc
