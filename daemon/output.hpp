// One conversion of a camera: its frame ring, the memory behind it, and its topics.
#pragma once

#include <list>

#include "daemon/context.hpp"
#include "daemon/memory/converter.hpp"
#include "ipc/server/headroom.hpp"

namespace fc {

class Output {
 public:
  // Configured outputs with equal specs are one Output with several names.
  Output(const Context& context, const std::string& camera, const std::vector<std::string>& names,
         OutputSpec spec);

  const OutputSpec& spec() const { return spec_; }
  const std::vector<std::string>& names() const { return names_; }
  const RingWriter& ring() const { return ring_; }
  // Empty until the camera's size is known.
  std::optional<ImageLayout> layout() const;

  // These are slow, and run off the frame path. They throw OverBudget or a failure to allocate.
  void reserve(const ImageLayout& input);
  // Gives the ring buffers for this input. Frames of the old size stay as they are for those who hold them.
  void prepare(const ImageLayout& input);
  std::shared_ptr<const RingMember> join(ReaderTerms terms);
  void leave(const RingMember& member);
  void sweep() { ring_.sweep(); }

  // The rest belong to the camera's thread.
  bool watched() const;
  Target begin();
  void commit(framecast_frame_info info);
  void pause();

 private:
  void reserve_slots(const ImageLayout& layout, size_t slots, const std::string& what);
  void grow_to(size_t slots);
  void trim();
  long descriptors_to_promise(size_t slots) const;

  const Context context_;
  const std::string label_;  // CAMERA/OUTPUT
  const std::vector<std::string> names_;
  const OutputSpec spec_;
  std::list<Topic> topics_;
  Reservation reservation_;
  RingWriter ring_;

  std::mutex provision_mutex_;  // held while buffers are made, so never taken on the frame path
  bool prepared_ = false;       // the ring has buffers for layout_
  DescriptorPromise promise_;
  mutable std::mutex layout_mutex_;
  std::optional<ImageLayout>
      layout_;  // written under both locks, and once the camera runs only by its thread

  std::optional<PrivateRing> private_ring_;
  std::optional<RingWriter::Loan> loan_;
  bool paused_ = true;
};

std::string frame_topic(const std::string& camera, const std::string& output);

}  // namespace fc
