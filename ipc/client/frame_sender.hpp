// A publisher's end of a link, and the buffers that the daemon lends over it.
#pragma once

#include "ipc/client/fork_guard.hpp"
#include "ipc/link.hpp"

namespace fc {

// It takes one caller at a time. An address that loan() has given stays writable for as long as this lives.
class FrameSender {
 public:
  FrameSender() = default;

  void connect(UniqueFd link) { link_.emplace(std::move(link)); }
  bool is_connected() const { return link_.has_value(); }
  void hang_up();

  // Describes the frames that follow. The message's `offer` has the keys of read_frame_description().
  void offer(const Json& message);
  // Whether the daemon has accepted the offer by the deadline. This and loan() hang up and throw Refusal if
  // it has not, or has gone.
  bool await_answer(int64_t deadline_ns);
  // Of an offer that was accepted. For JPEG, `size` is the most that a frame may take.
  const framecast_frame_info& layout() const { return layout_; }

  // A free buffer, or null at the deadline. It is the same one until send().
  uint8_t* loan(int64_t deadline_ns);
  // Throws Refusal, and keeps the loan, unless `bytes` suits the layout. 0 stands for a whole picture.
  void send(size_t bytes, int64_t timestamp_ns, int64_t stream_ns);

 private:
  bool read_message(int64_t deadline_ns);
  void accept(const Json& answer, const UniqueFd& memory);
  void map(const UniqueFd& memory, size_t bytes);
  void forget_buffers();

  std::optional<UnsharedSocket> link_;
  bool is_accepted_ = false;
  framecast_frame_info layout_{};
  std::vector<Mapping> mappings_;  // only the last has the daemon's memory
  size_t buffer_bytes_ = 0, buffer_count_ = 0;
  std::vector<uint32_t> free_;
  std::optional<uint32_t> loaned_;
};

}  // namespace fc
