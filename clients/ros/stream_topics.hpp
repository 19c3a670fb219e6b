// The three topics of one stream.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "dds.hpp"
#include "feed.hpp"

namespace fc::ros {

struct Settings {
  std::string dir;
  std::string topic_namespace;  // empty, or such as /cameras
  Keys keys;                    // output keys, for every stream
  int jpeg_quality = 90;
};

// The options of a subscription to a stream as its image topic shows it.
Keys keys_of(const std::string& stream, const Settings& settings);

// Images and JPEGs have a thread and a subscription each, so that neither waits for the other. A thread has
// its subscription only while its topic has a reader.
class StreamTopics {
 public:
  StreamTopics(const Participant& participant, const std::string& stream, const Settings& settings);
  StreamTopics(const StreamTopics&) = delete;
  StreamTopics& operator=(const StreamTopics&) = delete;
  ~StreamTopics();

  // The destructor does this too, and then waits.
  void request_stop();

 private:
  using Wanted = bool (StreamTopics::*)() const;
  using Publish = void (StreamTopics::*)(const framecast::Frame&);

  void wake();
  void run(std::vector<Form> forms, Wanted is_wanted, Publish publish);
  bool wants_images() const;
  bool wants_jpegs() const { return jpegs_.has_readers(); }
  void publish_image(const framecast::Frame& frame);
  void publish_jpeg(const framecast::Frame& frame);
  recording::RosHeader publish_info(const framecast::Frame& frame);
  bool is_depth(const framecast::Frame& frame);

  const std::string stream_, camera_;
  const Settings settings_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> stopping_{false};
  std::mutex info_mutex_;
  std::deque<int64_t> described_;  // the times of the last frames whose camera_info has gone out
  // These three belong to the thread of the images.
  std::string scratch_;
  uint64_t asked_in_epoch_ = 0;
  bool is_depth_ = false;
  const TopicWriter images_, jpegs_, infos_;
  std::vector<std::thread> threads_;
};

}  // namespace fc::ros
