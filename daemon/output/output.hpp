// One conversion of a camera: its frame ring, the memory behind it, and its topics.
#pragma once

#include <list>

#include "daemon/camera/lane.hpp"
#include "ipc/server/headroom.hpp"

namespace fc {

// Where an output's slots are.
enum class Residence { kHost, kCard };

class Output {
 public:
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
  static constexpr char kRequestedMark = '~';
  const RingWriter& ring() const { return ring_; }

  struct Report {
    std::optional<Size> size;  // empty until the camera's is known
    std::string reason;        // why it can give no frames, if its camera could
    bool own_thread = false;
  };
  Report report() const;
  size_t reserved_bytes() const { return reservation_.bytes() + lane_reservation_.bytes(); }
  // Frames that fell due while its lane was busy.
  uint64_t dropped() const { return dropped_; }

  // These are slow, run off the frame path and take one caller at a time. Only the camera's thread may change
  // the input of an output that is ready. They throw ImpossibleOutput, OverBudget or a failure to allocate.
  void reserve(const InputShape& input);
  // Gives the ring buffers for this input. Frames of the old size stay as they are for those who hold them.
  // With `for_lane`, it is made on a thread of its own.
  void prepare(const InputShape& input, const Feed* for_lane = nullptr);
  // Gives all its memory back, until the next prepare().
  void shut(const std::string& reason);
  std::shared_ptr<const RingMember> join(ReaderTerms terms);
  void leave(const RingMember& member);
  void sweep() { ring_.sweep(); }
  // Whether destroying it now would have to wait.
  bool converting() const { return lane_ && lane_->busy(); }

  bool ready() const { return ready_; }
  // Another output has taken its place. Its ring is never written again, so its leases no longer matter.
  void supersede() { superseded_ = true; }
  bool superseded() const { return superseded_; }

  bool watched() const;

  // These belong to the camera's thread. All but pause() need ready().
  Lane* lane() { return lane_ ? &*lane_ : nullptr; }
  void count_drop() { ++dropped_; }
  // The part of pause_ring() that is safe while a lane is making a frame.
  void mark_stale();
  // No frame follows the last for now.
  void pause();

  // These belong to whichever thread makes its frames.
  Target begin();
  // `jpeg_size` is that of a raw JPEG frame.
  void commit(framecast_frame_info info, size_t jpeg_size);
  void pause_ring();

 private:
  void reserve_slots(const ImageLayout& layout, size_t slots, const std::string& what);
  size_t card_slot_bytes(const ImageLayout& layout) const;
  size_t bytes_for(const ImageLayout& layout, size_t slots) const;
  std::shared_ptr<FrameBuffer> make_buffer(size_t slots) const;
  void drop_lane();
  void drop_buffers();
  void allocate_on_card();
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
  Reservation reservation_, lane_reservation_;
  DescriptorPromise promise_;
  RingWriter ring_;
  std::optional<OutputShape> shape_;
  std::optional<PrivateRing> private_ring_;
  Gpu::Memory on_card_;
  std::atomic<bool> ready_{false};  // the rings have buffers for shape_

  std::atomic<bool> superseded_{false};

  mutable std::mutex report_mutex_;
  Report report_;

  std::optional<RingWriter::Loan> loan_;
  bool paused_ = true;
  std::atomic<uint64_t> dropped_{0};
  std::optional<Lane> lane_;  // last: its thread uses the rest
};

std::string frame_topic(const std::string& camera, const std::string& output);

}  // namespace fc
