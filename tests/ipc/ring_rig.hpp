// Both ends of a ring in one process. Every word of a frame is its sequence.
#pragma once

#include <sys/mman.h>

#include <algorithm>

#include "ipc/ring/reader.hpp"
#include "ipc/ring/writer.hpp"

namespace fc::test {

constexpr size_t kRigBytes = 256;

class RingRig {
 public:
  RingRig() { fit(); }

  // Gives the ring exactly the buffers that it needs.
  void fit(const std::vector<ReaderTerms>& newcomers = {}) {
    const size_t needed = writer.slots_needed(newcomers);
    writer.shrink_to(needed);
    writer.sweep();
    while (writer.usable_slots() < needed) writer.add_buffers({std::make_shared<FrameBuffer>(kRigBytes)});
  }

  // False if there was no free slot.
  bool write(int count = 1) {
    for (int i = 0; i < count; ++i) {
      const std::optional<RingWriter::Loan> loan = writer.begin();
      if (!loan) return false;
      std::fill_n(reinterpret_cast<uint64_t*>(loan->buffer->memory.data()), kRigBytes / 8, writer.head() + 1);
      framecast_frame_info info{};
      info.size = kRigBytes;
      info.plane_count = 1;
      info.planes[0] = {0, kRigBytes, kRigBytes, 1};
      writer.commit(*loan, info);
    }
    return true;
  }

  RingWriter writer;
  // The readers' view is the writer's own mapping, so that ThreadSanitizer can follow both.
  const RingHeader& header = writer.header();
};

class RigReader {
 public:
  struct Held {
    int word;
    framecast_frame_info info;
    const uint64_t* pixels;

    bool whole() const {
      return std::all_of(pixels, pixels + kRigBytes / 8,
                         [&](uint64_t value) { return value == info.sequence; });
    }
  };

  RigReader(RingRig& rig, ReaderTerms terms)
      : rig_(rig), member_(std::make_shared<RingMember>(terms)), reader_(rig.header, page(), terms) {
    rig.fit({terms});
    rig.writer.add_member(member_);
  }
  RigReader(const RigReader&) = delete;
  RigReader& operator=(const RigReader&) = delete;
  ~RigReader() { rig_.writer.remove_member(*member_); }

  LeasePage& page() const { return *reinterpret_cast<LeasePage*>(member_->memory.data()); }

  std::optional<Held> take(int word = 0) {
    const std::optional<RingReader::Lease> lease = reader_.lease(word);
    if (!lease) return std::nullopt;
    // Asking the writer takes its lock, which would hide a missing fence. So each buffer is asked for once.
    if (lease->slot >= buffers_.size()) buffers_.resize(lease->slot + 1);
    auto& buffer = buffers_[lease->slot];
    if (!buffer || buffer->id != lease->buffer_id)
      buffer = rig_.writer.find_buffer(lease->buffer_id).value().buffer;
    return Held{word, reader_.accept(*lease, kRigBytes),
                reinterpret_cast<const uint64_t*>(buffer->memory.data())};
  }
  void release(const Held& held) { reader_.release(held.word); }

  // The sequence and skip count of a frame that is released at once; 0 and 0 if there is none.
  std::pair<uint64_t, uint64_t> glance() {
    const std::optional<Held> held = take();
    if (!held) return {0, 0};
    release(*held);
    return {held->info.sequence, held->info.skipped};
  }

 private:
  RingRig& rig_;
  const std::shared_ptr<RingMember> member_;
  RingReader reader_;
  FrameBuffers buffers_;
};

}  // namespace fc::test
