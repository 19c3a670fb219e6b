// Frame memory that a ring has given up, but that a subscriber may still have mapped. It lives until that
// subscriber next looks at its ring, or hangs up.
#pragma once

#include "daemon/control/status.hpp"

namespace fc {

// Belongs to the main thread.
class Leftovers {
 public:
  void note_sent(uint64_t peer, const RingWriter::SlotBuffer& entry);
  // It has asked for a buffer, and so has unmapped those that the ring has freed.
  void note_request(uint64_t peer);
  void forget(uint64_t peer) { mapped_.erase(peer); }
  // A peer that has no subscription has been sent away, and all its buffers count.
  size_t bytes(const Subscriptions& subscriptions);

 private:
  struct Mapped {
    uint32_t slot;
    size_t bytes;
    std::weak_ptr<const FrameBuffer> buffer;
    std::optional<uint64_t> freed_by_sequence;  // the ring's head when it was first seen to be freed
  };
  using Buffers = std::map<uint64_t, Mapped>;  // by id

  static void forget_unmapped(Buffers& buffers, const OutputSet::Membership& membership);

  std::map<uint64_t, Buffers> mapped_;  // by peer
};

}  // namespace fc
