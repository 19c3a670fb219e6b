#include "daemon/control/leftovers.hpp"

namespace fc {

void Leftovers::note_sent(uint64_t peer, const RingWriter::SlotBuffer& entry) {
  mapped_[peer].emplace(entry.buffer->id, Mapped{entry.slot, entry.buffer->size, entry.buffer});
}

void Leftovers::note_request(uint64_t peer) {
  Buffers& buffers = mapped_[peer];
  for (auto entry = buffers.begin(); entry != buffers.end();)
    entry = entry->second.buffer.expired() ? buffers.erase(entry) : std::next(entry);
}

// A subscriber unmaps freed buffers before it takes a frame.
void Leftovers::forget_unmapped(Buffers& buffers, const OutputSet::Membership& membership) {
  const uint64_t last_taken = membership.member->page().last_sequence;
  for (auto entry = buffers.begin(); entry != buffers.end();) {
    Mapped& mapped = entry->second;
    if (mapped.buffer.expired() && !mapped.freed_by_sequence)
      mapped.freed_by_sequence = membership.output->ring().head();
    const bool is_unmapped = mapped.freed_by_sequence && last_taken > *mapped.freed_by_sequence;
    entry = is_unmapped ? buffers.erase(entry) : std::next(entry);
  }
}

size_t Leftovers::bytes(const Subscriptions& subscriptions) {
  std::map<uint64_t, size_t> left;  // by id, since subscribers share them
  for (auto& [peer, buffers] : mapped_) {
    const auto found = subscriptions.find(peer);
    const OutputSet::Membership* membership =
        found == subscriptions.end() ? nullptr : &found->second.membership;
    if (membership) forget_unmapped(buffers, *membership);
    for (const auto& [id, mapped] : buffers) {
      if (!membership || !membership->output->ring().uses(mapped.slot, id)) left[id] = mapped.bytes;
    }
  }
  size_t total = 0;
  for (const auto& entry : left) total += entry.second;
  return total;
}

}  // namespace fc
