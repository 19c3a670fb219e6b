// Topics as ROS 2 names and types them, on Cyclone DDS.
#pragma once

#include <atomic>
#include <functional>

#include "cdr_type.hpp"
#include "recording/ros_messages.hpp"

namespace fc::ros {

// The owner of one of Cyclone's handles.
class Entity {
 public:
  // Takes the result of a call, or throws if that failed. `what` follows "cannot".
  Entity(dds_entity_t handle, const std::string& what);
  Entity(const Entity&) = delete;
  Entity& operator=(const Entity&) = delete;
  ~Entity() { dds_delete(handle_); }

  dds_entity_t get() const { return handle_; }

 private:
  const dds_entity_t handle_;
};

class Participant {
 public:
  Participant(uint32_t domain, const std::string& configuration, bool is_reliable);

  dds_entity_t get() const { return participant_.get(); }
  bool is_reliable() const { return is_reliable_; }

 private:
  const bool is_reliable_;
  const Entity domain_, participant_;
};

// It keeps only its last few messages for readers that lag, so writing never waits for one.
class TopicWriter {
 public:
  // `topic` is ROS's name, such as /left/image_raw. Cyclone's threads call `on_readers` when a reader comes
  // or goes.
  TopicWriter(const Participant& participant, const std::string& topic, const recording::MessageType& type,
              std::function<void()> on_readers);

  bool has_readers() const { return has_readers_; }
  void write(const CdrSample& sample) const;

 private:
  dds_entity_t make_writer(const Participant& participant, const recording::MessageType& type);

  const std::string name_;
  const std::function<void()> on_readers_;
  std::atomic<bool> has_readers_{false};
  const Entity topic_, writer_;
};

}  // namespace fc::ros
