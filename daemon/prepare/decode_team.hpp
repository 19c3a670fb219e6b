// Threads that decode successive JPEGs at once, for a camera whose frames come faster than one thread
// decodes.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "core/posix.hpp"
#include "core/priority_mutex.hpp"
#include "daemon/frame/pool.hpp"
#include "daemon/prepare/jpeg_decoder.hpp"

namespace fc {

// How many threads keep up with such frames on this many CPUs. 1 if the camera's own will do, or must.
size_t decoders_needed(int64_t decode_ns, int64_t period_ns, int cpus);

// Its methods belong to the camera's thread, and allocate nothing. Frames leave in the order that they came.
class DecodeTeam {
 public:
  struct Result {
    Captured captured;  // with a copy of the JPEG, which lasts until the next add()
    Frame decoded;      // empty if it is corrupt, or was not to be decoded
  };

  // It sets `finished` whenever a thread has finished a frame.
  DecodeTeam(const SourceMode& mode, size_t threads, const Event& finished);

  bool is_empty() const { return added_ == taken_; }
  bool is_full() const { return added_ - taken_ == members_.size(); }
  // It must not be full. A frame with no `picture` to fill only keeps its place in the order.
  void add(const Captured& captured, std::optional<FrameLoan> picture);
  // Undoes the last add(). It waits for that frame's thread.
  void withdraw();
  // The oldest frame, if it is finished.
  std::optional<Result> take();
  // Waits until every frame is finished.
  void wait();

 private:
  class Member {
   public:
    Member(const SourceMode& mode, const Event& finished);
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member();

    void begin(const Captured& captured, std::optional<FrameLoan> picture);
    bool busy() const { return busy_; }
    void wait();
    Result take() { return std::exchange(result_, {}); }

   private:
    void run();

    const Event& finished_;
    const std::shared_ptr<PictureBuffer> jpeg_;
    // These three belong to the member's thread while it is busy.
    JpegDecoder decoder_;
    std::optional<FrameLoan> picture_;
    Result result_;

    PriorityMutex mutex_;
    std::condition_variable changed_;
    std::atomic<bool> busy_{false};
    bool stopping_ = false;
    std::thread thread_;
  };

  Member& member_for(uint64_t frame) { return members_[frame % members_.size()]; }

  std::deque<Member> members_;
  uint64_t added_ = 0, taken_ = 0;
};

}  // namespace fc
