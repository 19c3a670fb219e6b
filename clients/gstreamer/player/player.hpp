// Plays one job, and publishes its frames on the link that the process has inherited.
#pragma once

#include <atomic>

#include "../caps.hpp"
#include "ipc/client/frame_sender.hpp"
#include "pipeline.hpp"

namespace fc::gst {

void report(const Trouble& trouble);

class Player {
 public:
  // Throws Trouble.
  explicit Player(const Json& job);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player() { gst_element_set_state(pipeline_.whole.get(), GST_STATE_NULL); }

  // Returns when it has reported trouble, or the daemon has hung up.
  void play();

 private:
  std::optional<Trouble> handle(GstMessage* message);
  bool rewind();
  void watch_sink();
  void publish(GstBuffer* buffer, GstPad* pad);
  void note_element(GstElement* element);
  void turn_live();
  void announce_pause(int64_t pause_ns) const;
  void pace_if_untimed(const GstBuffer* buffer);

  const Input input_;
  const bool loops_;
  const Pipeline pipeline_;
  std::atomic<bool> is_live_{false}, has_played_{false};
  std::string missing_;
  // These belong to the sink's thread.
  FrameSender sender_;
  Caps caps_;
  GstClockTime last_pts_ = GST_CLOCK_TIME_NONE;
  int64_t published_ns_ = 0;
};

}  // namespace fc::gst
