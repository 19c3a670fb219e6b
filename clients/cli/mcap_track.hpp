// One stream of an MCAP recording: its subscription, and the messages that its frames become.
#pragma once

#include "frame_info.hpp"
#include "losses.hpp"
#include "mcap_file.hpp"

namespace fc::cli {

// What the streams of one recording share.
struct McapSession {
  static constexpr int64_t kNotYet = INT64_MAX;

  const Recording& recording;
  // Taken once, so that a step of the wall clock changes no difference between stamps.
  const int64_t realtime_offset_ns;
  std::atomic<int64_t> start_ns{kNotYet};  // from which --duration and --frames count, on CLOCK_MONOTONIC
  std::atomic<uint64_t> bytes_before{0};   // that --before is expected to keep
  std::atomic<bool> is_over{false};
};

class McapTrack {
 public:
  // Subscribes. `index` is its place among the recording's streams.
  McapTrack(const StreamRequest& request, size_t index, McapSession& session);

  // On a thread of its own: records until it has enough, its camera has ended or the session is over.
  void run(SharedMcapFile& file);

  // These are for any thread.
  const std::string& name() const { return name_; }
  framecast::State state() const { return subscriber_.state(); }
  int64_t frames() const { return frames_; }  // since the start
  uint64_t lost() const { return lost_; }
  // For how long it has waited for a frame. Time spent on a slow disk does not count.
  double silent_seconds() const;

  // For after run(). `frames` is how many the file has.
  std::string summary(int64_t frames) const;

 private:
  std::optional<framecast::Frame> next();
  void add(const framecast::Frame& frame, SharedMcapFile& file);
  void check_memory_before(const framecast::Frame& frame, size_t chunk_bytes);

  const std::string name_;
  McapSession& session_;
  framecast::Subscriber subscriber_;
  FrameInfoWriter frame_info_;
  recording::ChunkMaker maker_;
  Losses losses_;
  std::string shape_, scratch_;
  int64_t taken_ = 0;
  std::atomic<int64_t> frames_{0}, waiting_since_ns_;
  std::atomic<uint64_t> lost_{0};
};

}  // namespace fc::cli
