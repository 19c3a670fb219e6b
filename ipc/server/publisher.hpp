// The ZeroMQ socket that announces frames and changes of state.
#pragma once

#include <framecast/framecast.h>

#include <atomic>
#include <set>
#include <string>
#include <vector>

#include "core/priority_mutex.hpp"
#include "ipc/poll_set.hpp"
#include "ipc/zmq_socket.hpp"

namespace fc {

class Publisher;

// One topic, which remembers its last message for those who join later. Safe in any thread.
class Topic {
 public:
  Topic(Publisher& publisher, std::string name);
  Topic(const Topic&) = delete;
  Topic& operator=(const Topic&) = delete;
  ~Topic();

  const std::string& name() const { return name_; }
  bool watched() const { return watched_.load(std::memory_order_relaxed); }

  // Never waits for a subscriber.
  void publish(std::string_view body);
  void publish_handle(uint32_t slot, const framecast_frame_info& info);
  // Joiners get nothing until the next message.
  void forget();
  // It sends nothing ever again, since another topic may take its name.
  void mute();

 private:
  friend class Publisher;
  Publisher& publisher_;
  const std::string name_;
  std::atomic<bool> watched_{false};
  // Under the publisher's lock.
  std::string last_;
  bool muted_ = false;
};

// Must outlive its topics.
class Publisher {
 public:
  explicit Publisher(const std::string& dir);

  // Takes new connections at a new socket in `dir` too. libzmq would end those of an old one with it, so that
  // stays open.
  void listen(const std::string& dir);
  // Call serve() whenever this is readable.
  int fd() const { return poll_set_.fd(); }
  // Takes in subscriptions, and answers each new one with the last message of its topics.
  void serve();

 private:
  friend class Topic;
  bool has_subscription(std::string_view topic) const;
  void send(const Topic& topic);

  ZmqContext context_;
  ZmqSocket socket_;
  Event more_;  // stands in for the socket's descriptor when a send has swallowed its edge
  PollSet poll_set_;
  PriorityMutex mutex_;
  std::vector<Topic*> topics_;
  std::set<std::string, std::less<>> prefixes_;
};

}  // namespace fc
