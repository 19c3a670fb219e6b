// The daemon's end of a link. It trusts nothing that comes over it.
#pragma once

#include "daemon/capture/origin.hpp"
#include "ipc/link.hpp"
#include "ipc/ring/shared_memory.hpp"

namespace fc {

// Who is at the other end.
class Sender {
 public:
  virtual ~Sender() = default;
  // Each of these three gives what the camera reports.
  virtual SourceDown hung_up() = 0;
  virtual SourceDown misbehaved(const std::string& how) = 0;
  // For a message that is neither a frame nor an offer.
  virtual SourceDown said(const Json& message) = 0;
  // A player is the daemon's own child, which is replaced if it stalls.
  virtual bool is_player() const = 0;
};

struct Offer {
  CameraConfig description;
  bool is_live = false;  // these two are told only by a player
  std::string decoder;
};

// Every method that reads throws SourceDown, as the sender words it.
class Intake {
 public:
  enum class News { kFrame, kOffer, kStop, kSilence };

  Intake(SharedFd link, Sender& sender) : link_(std::move(link)), sender_(sender) {}

  Sender& sender() const { return sender_; }
  // A player may put the deadline off, by announcing a pause.
  News await(const Event& stop, int64_t deadline_ns);
  bool is_frame_next() const { return is_note_next(link_->get()); }
  // The last that await() has found. An offer stays until it is answered.
  const FrameNote& note() const { return note_; }
  const std::optional<Offer>& offer() const { return offer_; }

  void accept(const Json& layout, const SharedMemory& buffers);
  // Does nothing unless an offer waits for its answer.
  void refuse(const Refusal& refusal);
  void give_back(const FrameNote& note);

 private:
  std::optional<News> read(int64_t& deadline_ns);
  void take_offer(const Json& message);

  const SharedFd link_;
  Sender& sender_;
  FrameNote note_;
  std::optional<Offer> offer_;
};

}  // namespace fc
