// One conversion of a camera: its frame ring, the memory behind it, and its topics.
#pragma once

#include <list>

#include "core/priority_mutex.hpp"
#include "daemon/convert/destination.hpp"
#include "daemon/output/context.hpp"
#include "ipc/server/headroom.hpp"

namespace fc {

// Any thread may call any method, but begin() and commit() take one caller at a time. None waits for a frame
// that is being written, nor for the buffers that another thread is making.
class Output {
 public:
  static constexpr char kRequestedMark = '~';

  // Configured outputs with equal specs are one Output with several names. Its drops count in `cameras_drops`
  // too.
  Output(const Context& context, const std::string& camera, const std::vector<std::string>& names,
         const OutputSpec& spec, Residence residence, std::atomic<uint64_t>& cameras_drops);

  const std::string& label() const { return label_; }
  // An older output's is lower.
  uint64_t serial() const { return serial_; }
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
  void count_drop() {
    ++dropped_;
    ++cameras_drops_;
  }

  // These keep its books, and make no buffer. They throw ImpossibleOutput, OverBudget or Refusal.
  // Reserves memory for this input. Frames of the old size stay as they are for those who hold them. Buffers
  // are made only for an input that `is_real`: the source's word, and not only the configuration's.
  void expect(const InputShape& input, bool is_real, Claimant claimant = Claimant::kResident);
  // Gives all its memory back, until the next expect().
  void shut(const std::string& reason);
  // Reserves a subscriber's place. It must then be admitted, or leave.
  std::shared_ptr<const RingMember> apply(ReaderTerms terms);
  void leave(const RingMember& member);
  bool has_subscribers() const;

  // These are slow. The first two make the buffers that the ring lacks, and throw a failure to allocate.
  void fill();
  // It returns early, with the applicant still outside, once `has_gone` is set.
  void admit(const std::shared_ptr<const RingMember>& applicant, const std::atomic<bool>& has_gone);
  // Frees the buffers that no one needs, and only then gives their share of the budget back.
  void sweep();

  // Whether its frames are too large for its camera to wait while they are made or downloaded.
  bool is_outsized() const { return is_outsized_; }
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
  void set_ending(uint64_t ending) { ring_.set_ending(ending); }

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
  // These need `books_mutex_`.
  size_t slots_reserved(std::optional<ReaderTerms> another = std::nullopt) const;
  size_t bytes_of(size_t slots) const;
  void reserve_slots(const ImageLayout& layout, size_t slots, const std::string& what, Claimant claimant);
  bool lacks_buffers(const std::vector<ReaderTerms>& newcomers) const;
  void make_a_buffer(std::unique_lock<std::mutex>& lock);
  void make_destination(std::unique_lock<std::mutex>& lock);
  void note_buffers();
  void replace_destination(std::shared_ptr<Destination> destination);
  void drop_buffers();
  void trim();
  void forget_applicant(const RingMember& applicant);
  long descriptors_to_promise(size_t slots) const;

  void set_report(Report report);

  const Context context_;
  const uint64_t serial_;
  const std::string label_;  // CAMERA/OUTPUT
  const std::vector<std::string> names_;
  const OutputSpec spec_;
  const Residence residence_;
  std::list<Topic> topics_;
  RingWriter ring_;
  std::atomic<bool> ready_{false}, superseded_{false}, is_outsized_{false};
  std::atomic<uint64_t> dropped_{0};
  std::atomic<uint64_t>& cameras_drops_;

  mutable std::mutex books_mutex_;  // never held while a buffer is made
  Reservation reservation_;
  DescriptorPromise promise_;
  std::optional<OutputShape> shape_;
  bool wants_buffers_ = false;
  std::vector<std::shared_ptr<const RingMember>> applicants_;

  PriorityMutex writer_mutex_;  // guards changes to the next three
  std::shared_ptr<Destination> destination_;
  std::atomic<uint64_t> stretch_{0};
  bool paused_ = true;

  mutable std::mutex report_mutex_;
  Report report_;
};

std::string frame_topic(const std::string& camera, const std::string& output);

}  // namespace fc
