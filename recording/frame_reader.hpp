// The frames of one camera of a recording, in the file's order.
#pragma once

#include <utility>

#include "recording/cameras.hpp"
#include "recording/ros_messages.hpp"

namespace fc::recording {

struct RecordedFrame {
  int64_t log_time_ns = 0, stamp_ns = 0;
  // The keys of a camera that describe it. The size is missing for a JPEG that framecast did not record.
  std::map<std::string, std::string> description;
  std::optional<uint64_t> driver_sequence;
  std::string_view bytes;  // nothing has checked that they are as many as the description needs
};

class FrameReader final : private RecordFilter {
 public:
  FrameReader(McapFile file, RecordedCamera camera);

  // It passes over those that were logged before `not_before_ns`, without inflating them where it can. The
  // result is valid until the next call. Empty at the end. Throws BadRecording, or Damage.
  std::optional<RecordedFrame> next(int64_t not_before_ns, const Tick& tick);
  // How many it has passed over since the last call.
  uint64_t take_passed() { return std::exchange(passed_, 0); }

 private:
  bool is_mine(uint16_t channel) const;
  RecordedFrame frame_of(const Record& record) const;
  bool wants(const ChunkOutline& chunk) override;
  bool wants(const MessageHead& message) override;
  void tick() override { (*tick_)(); }

  const RecordedCamera camera_;
  RecordWalker walker_;
  std::string frame_info_;  // the last one
  std::optional<int64_t> frame_info_ns_;
  int64_t not_before_ns_ = 0;
  const Tick* tick_ = nullptr;
  uint64_t passed_ = 0;
};

// Where a replay starts: with the file, or a second before its first picture if that is later. Some messages
// are logged long before. Throws BadRecording.
int64_t start_of_replay_ns(McapFile file, const Catalog& catalog, const Tick& tick);

}  // namespace fc::recording
