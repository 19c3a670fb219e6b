#include "daemon/output/output.hpp"

#include <algorithm>

#include "ipc/refusal.hpp"

namespace fc {

std::string frame_topic(const std::string& camera, const std::string& output) {
  return "frame/" + camera + "/" + output + "/";
}

Output::Output(const Context& context, const std::string& camera, const std::vector<std::string>& names,
               const OutputSpec& spec, Residence residence)
    : context_(context),
      label_(camera + "/" + names.front()),
      names_(names),
      spec_(spec),
      residence_(residence),
      reservation_(context.budget) {
  for (const std::string& name : names) topics_.emplace_back(context.publisher, frame_topic(camera, name));
  promise_.set(descriptors_to_promise(ring_.slots_needed()));
}

// A buffer is a descriptor. The ring may lack buffers while its camera is away, and at a new size it needs a
// whole second set before the old one can go.
long Output::descriptors_to_promise(size_t slots) const {
  return static_cast<long>(2 * slots - std::min(slots, ring_.usable_slots()));
}

Output::Report Output::report() const {
  const std::lock_guard lock(report_mutex_);
  return report_;
}

void Output::set_report(Report report) {
  const std::lock_guard lock(report_mutex_);
  report_ = std::move(report);
}

void Output::reserve_slots(const ImageLayout& layout, size_t slots, const std::string& what) {
  reservation_.resize(Destination::bytes_for(context_.plan, residence_, layout, slots),
                      what + " at " + to_string(layout.size), "size, or subscribers' hold and backlog");
}

void Output::drop_buffers() {
  ready_ = false;
  std::shared_ptr<Destination> dropped;  // outlives the lock, since freeing it is slow
  {
    const std::lock_guard lock(writer_mutex_);
    dropped.swap(destination_);
  }
  pause();
  ring_.shrink_to(0);
  ring_.sweep();
  reservation_.set_taken(false);
}

void Output::reserve(const InputShape& input) {
  const OutputShape shape = shape_output(spec_, input);
  if (!shape_ || shape_->layout != shape.layout) {
    reserve_slots(shape.layout, ring_.slots_needed(), label_);
    drop_buffers();
  }
  shape_ = shape;
  set_report({shape.layout.size, report().reason});
}

void Output::allocate(const InputShape& input) {
  const bool same_shape = destination_ && destination_->shape() == shape_output(spec_, input);
  if (!same_shape) ready_ = false;
  reserve(input);
  // The memory may have been promised long ago.
  reserve_slots(shape_->layout, ring_.slots_needed(), "starting " + label_);
  if (!same_shape) {
    // One large download would hold up those of every camera.
    const bool may_stage = !requested() || is_modest(*shape_, input);
    auto made = std::make_shared<Destination>(context_.plan, residence_, spec_, *shape_, label_, may_stage);
    const std::lock_guard lock(writer_mutex_);
    destination_.swap(made);
  }
  grow_to(ring_.slots_needed());
  set_report({shape_->layout.size, {}});
  ready_ = true;
}

void Output::shut(const std::string& reason) {
  drop_buffers();
  reservation_.shrink_to(0);
  shape_.reset();
  set_report({std::nullopt, reason});
}

void Output::grow_to(size_t slots) {
  FrameBuffers buffers;
  for (size_t have = ring_.usable_slots(); have < slots; ++have)
    buffers.push_back(destination_->make_buffer(slots));
  ring_.add_buffers(buffers);
  promise_.set(descriptors_to_promise(slots));
  reservation_.set_taken(true);
}

// Gives back what the present members do not need.
void Output::trim() {
  const size_t slots = ring_.slots_needed();
  ring_.shrink_to(slots);
  promise_.set(descriptors_to_promise(slots));
  if (shape_)
    reservation_.shrink_to(Destination::bytes_for(context_.plan, residence_, shape_->layout, slots));
  ring_.sweep();
}

std::shared_ptr<const RingMember> Output::join(ReaderTerms terms) {
  const size_t slots = ring_.slots_needed(&terms);
  terms.doorbell = terms.doorbell && ring_.has_room_for_doorbell();
  // The lease page, the ZeroMQ connection and the doorbell are a descriptor each.
  const long for_member = terms.doorbell ? 3 : 2;
  const long for_slots = 2 * static_cast<long>(slots - ring_.slots_needed());
  DescriptorPromise claim;
  const bool granted = claim.try_set(for_slots + for_member);
  if (!granted) {
    throw Refusal(FRAMECAST_ERROR_LIMIT,
                  "the daemon is at its limit of " + std::to_string(descriptor_limit()) +
                      " descriptors, and this subscriber needs " + std::to_string(for_slots + for_member) +
                      "; raise LimitNOFILE or ulimit -n");
  }
  try {
    promise_.set(descriptors_to_promise(slots));
    claim.set(for_member);
    if (shape_) reserve_slots(shape_->layout, slots, "this subscriber of " + label_);
    auto member = std::make_shared<const RingMember>(terms);
    if (ready_) grow_to(slots);
    ring_.add_member(member);
    return member;
  } catch (...) {
    trim();
    throw;
  }
}

void Output::leave(const RingMember& member) {
  ring_.remove_member(member);
  trim();
}

bool Output::watched() const {
  return std::any_of(topics_.begin(), topics_.end(), [](const Topic& topic) { return topic.watched(); });
}

std::optional<Output::Loan> Output::begin(uint64_t stretch) {
  const std::lock_guard lock(writer_mutex_);
  if (stretch != stretch_ || !destination_) return std::nullopt;
  std::optional<RingWriter::Loan> slot = ring_.begin();
  if (!slot) throw std::logic_error(label_ + " has no free slot");
  paused_ = false;
  return Loan{stretch, std::move(*slot), destination_};
}

void Output::commit(const Loan& loan, framecast_frame_info info) {
  const std::lock_guard lock(writer_mutex_);
  if (loan.stretch != stretch_) return;
  info.published_ns = now_ns();
  ring_.commit(loan.slot, info);
  ring_.ring_doorbells();
  for (Topic& topic : topics_) topic.publish_handle(loan.slot.slot, info);
}

void Output::pause() {
  const std::lock_guard lock(writer_mutex_);
  ++stretch_;
  if (paused_) return;
  paused_ = true;
  ring_.pause();
  for (Topic& topic : topics_) topic.forget();
}

}  // namespace fc
