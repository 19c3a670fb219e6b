// The file of an MCAP recording, and the chunks that wait in memory for it to start.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "commands.hpp"
#include "output_file.hpp"
#include "recording/mcap_writer.hpp"

namespace fc::cli {

// Each stream's thread adds its chunks. They wait while another's is written, so a slow disk shows as frames
// that their subscriptions have skipped.
class SharedMcapFile {
 public:
  SharedMcapFile(const std::vector<std::string>& streams, const Recording& recording);

  // Before the start it keeps a copy, and forgets what is older than --before.
  void add(recording::Chunk chunk);

  // These two are for one other thread. The first writes what has been kept, while more is added.
  void start();
  void finish();

  uint64_t bytes() const { return bytes_; }  // in memory before the start, and in the file after it
  // The frames of a stream that the file has. It is for after finish().
  int64_t frames_of(size_t stream) const { return frames_[stream]; }

 private:
  void keep(recording::Chunk chunk);
  void write(const recording::Chunk& chunk);

  const int64_t before_ns_;
  OutputFile file_;
  recording::McapWriter writer_;
  std::vector<int64_t> frames_;
  std::atomic<uint64_t> bytes_{0};

  enum class Phase { kKeeping, kCatchingUp, kWriting, kFailed };
  std::mutex mutex_;
  std::condition_variable has_room_;
  Phase phase_;
  std::deque<recording::Chunk> kept_;
  uint64_t kept_bytes_ = 0, most_kept_bytes_ = 0;
};

// What --before may keep: half of the machine's memory.
uint64_t most_bytes_before();
std::runtime_error too_much_before();

}  // namespace fc::cli
