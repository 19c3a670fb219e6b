// One conversion of a camera: its frame ring, the memory behind it, and its topics.
#pragma once

#include <list>

#include "core/priority_mutex.hpp"
#include "daemon/convert/destination.hpp"
#include "daemon/output/context.hpp"
#include "ipc/server/headroom.hpp"

namespace fc {

// Any thread may call any method. Those that change its memory take one caller at a time, and so do begin()
// and commit(), but none of them waits for a frame that is being written.
class Output {
 public:
  static constexpr char kRequestedMark = '~';

  // Configured outputs with equal specs are one Output with several names.
  Output(const Context& context, const std::string& camera, const std::vector<std::string>& names,
         const OutputSpec& spec, Residence residence = Residence::kHost);

  const std::string& label() const { return label_; }
  const OutputSpec& spec() const { return spec_; }
  Residence residence() const { return residence_; }
  const char* device_name() const { return residence_ == Residence::kCard ? "cuda" : "cpu"; }
  const std::vector<std::string>& names() const { return names_; }
  // Made for subscribers who asked for it, and not by the configuration.
  bool requested() const { return names_.front().front() == kRequestedMark; }
  const RingWriter& ring() const { return ring_; }
  bool watched() const;

  struct Report {
    std::optional<Size> size;  // empty until the camera's is known
    std::string reason;        // why it can give no frames, if its camera could
  };
  Report report() const;
  size_t reserved_bytes() const { return reservation_.bytes(); }
  // Frames that fell due and were not made.
  uint64_t dropped() const { return dropped_; }
  void count_drop() { ++dropped_; }

  // These change its memory, and are slow. They throw ImpossibleOutput, OverBudget, Refusal or a failure to
  // allocate.
  void reserve(const InputShape& input);
  // Gives the ring buffers for this input. Frames of the old size stay as they are for those who hold them.
  void allocate(const InputShape& input);
  // Gives all its memory back, until the next allocate().
  void shut(const std::string& reason);
  std::shared_ptr<const RingMember> join(ReaderTerms terms);
  void leave(const RingMember& member);
  void sweep() { ring_.sweep(); }

  // Whether the ring has buffers for the camera's present input.
  bool ready() const { return ready_; }
  // Another output has taken its place. Its ring is never written again, so its leases no longer matter.
  void supersede() { superseded_ = true; }
  bool superseded() const { return superseded_; }

  // A stretch is the time from one pause to the next. A frame is published only in the stretch in which it
  // fell due, so that a slow writer cannot bring an old picture after a pause or a change of size.
  uint64_t stretch() const { return stretch_; }
  // No frame follows the last for now.
  void pause();

  // A slot to write. It keeps its memory alive, whatever happens to the output meanwhile.
  struct Loan {
    uint64_t stretch;
    RingWriter::Loan slot;
    std::shared_ptr<Destination> destination;
  };
  // Empty if that stretch has ended.
  std::optional<Loan> begin(uint64_t stretch);
  // Publishes the frame, unless its stretch has ended.
  void commit(const Loan& loan, framecast_frame_info info);

 private:
  void reserve_slots(const ImageLayout& layout, size_t slots, const std::string& what);
  void drop_buffers();
  void grow_to(size_t slots);
  void trim();
  void set_report(Report report);
  long descriptors_to_promise(size_t slots) const;

  const Context context_;
  const std::string label_;  // CAMERA/OUTPUT
  const std::vector<std::string> names_;
  const OutputSpec spec_;
  const Residence residence_;
  std::list<Topic> topics_;
  Reservation reservation_;
  DescriptorPromise promise_;
  RingWriter ring_;
  std::optional<OutputShape> shape_;
  std::atomic<bool> ready_{false}, superseded_{false};
  std::atomic<uint64_t> dropped_{0};

  PriorityMutex writer_mutex_;  // guards changes to the next three
  std::shared_ptr<Destination> destination_;
  std::atomic<uint64_t> stretch_{0};
  bool paused_ = true;

  mutable std::mutex report_mutex_;
  Report report_;
};

std::string frame_topic(const std::string& camera, const std::string& output);

}  // namespace fc
