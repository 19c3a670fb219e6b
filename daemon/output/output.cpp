#include "daemon/output/output.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/text.hpp"
#include "ipc/refusal.hpp"
#include "ipc/ring/description.hpp"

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
      reservation_(context.budget),
      lane_reservation_(context.budget) {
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

size_t Output::card_slot_bytes(const ImageLayout& layout) const {
  const size_t unit = context_.plan.gpu->info().share_unit;
  return (layout.bytes + unit - 1) / unit * unit;
}

size_t Output::bytes_for(const ImageLayout& layout, size_t slots) const {
  return residence_ == Residence::kCard ? slots * card_slot_bytes(layout)
                                        : output_bytes(context_.plan, layout, slots);
}

void Output::reserve_slots(const ImageLayout& layout, size_t slots, const std::string& what) {
  reservation_.resize(bytes_for(layout, slots), what + " at " + to_string(layout.size),
                      "size, or subscribers' hold and backlog");
}

void Output::drop_lane() {
  ready_ = false;
  lane_.reset();
  lane_reservation_.shrink_to(0);
}

void Output::drop_buffers() {
  drop_lane();
  on_card_.reset();
  ring_.shrink_to(0);
  ring_.sweep();
  private_ring_.reset();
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

// It only makes a busy bus quicker, so a full card is no reason to fail.
void Output::allocate_on_card() {
  const MemoryPlan& plan = context_.plan;
  if (on_card_ || !plan.gpu || plan.gpu->info().integrated || !plan.direct_capture() || !spec_.format ||
      residence_ != Residence::kHost) {
    return;
  }
  try {
    on_card_ = plan.gpu->allocate_on_card(shape_->layout.bytes);
  } catch (const GpuError& error) {
    if (error.sticky()) throw;
    spdlog::warn("{} will be slower when the bus is busy: {}", label_, error.what());
  }
}

void Output::prepare(const InputShape& input, const Feed* for_lane) {
  drop_lane();
  reserve(input);
  // The memory may have been promised long ago.
  reserve_slots(shape_->layout, ring_.slots_needed(), "starting " + label_);
  if (for_lane) {
    lane_reservation_.resize(
        lane_bytes(context_.plan, input.layout, for_lane->deinterlace == Deinterlace::kAdaptive),
        "a thread of its own for " + label_, "its size");
  }
  const std::optional<MemoryKind> kind = context_.plan.private_output;
  if (kind && residence_ == Residence::kHost && !private_ring_)
    private_ring_.emplace(context_.plan, kind, shape_->layout.bytes);
  grow_to(ring_.slots_needed());
  if (for_lane) {
    on_card_.reset();  // one large download would hold up those of every camera
    lane_.emplace(context_, *for_lane, *this);
    lane_reservation_.set_taken(true);
  } else {
    allocate_on_card();
  }
  set_report({shape_->layout.size, {}, lane_.has_value()});
  ready_ = true;
}

void Output::shut(const std::string& reason) {
  drop_buffers();
  reservation_.shrink_to(0);
  shape_.reset();
  set_report({std::nullopt, reason});
}

// One of a ring of `slots`.
std::shared_ptr<FrameBuffer> Output::make_buffer(size_t slots) const {
  const MemoryPlan& plan = context_.plan;
  if (residence_ == Residence::kCard) {
    const size_t bytes = card_slot_bytes(shape_->layout);
    std::optional<CudaDevice::Exported> shared = plan.gpu->share_on_card(bytes);
    if (!shared) {
      throw OverBudget(label_ + " needs " + format_bytes(slots * bytes) +
                           " on the GPU, which is full; free some of its memory, or lower size, or "
                           "subscribers' hold and backlog",
                       false);
    }
    return std::make_shared<FrameBuffer>(bytes, std::make_shared<UniqueFd>(std::move(shared->fd)),
                                         std::move(shared->memory));
  }
  auto buffer = std::make_shared<FrameBuffer>(shape_->layout.bytes);
  if (plan.gpu && !plan.private_output) {
    buffer->device_view = plan.gpu->register_host(buffer->memory.data(), buffer->memory.size());
  }
  return buffer;
}

void Output::grow_to(size_t slots) {
  FrameBuffers buffers;
  for (size_t have = ring_.usable_slots(); have < slots; ++have) buffers.push_back(make_buffer(slots));
  ring_.add_buffers(buffers);
  promise_.set(descriptors_to_promise(slots));
  reservation_.set_taken(true);
}

// Gives back what the present members do not need.
void Output::trim() {
  const size_t slots = ring_.slots_needed();
  ring_.shrink_to(slots);
  promise_.set(descriptors_to_promise(slots));
  if (shape_) reservation_.shrink_to(bytes_for(shape_->layout, slots));
  ring_.sweep();
}

std::shared_ptr<const RingMember> Output::join(ReaderTerms terms) {
  const size_t slots = ring_.slots_needed(&terms);
  terms.doorbell = terms.doorbell && ring_.has_room_for_doorbell();
  // Two for each new slot, and one each for the lease page, the ZeroMQ connection and the doorbell.
  const long descriptors = 2 * static_cast<long>(slots - ring_.slots_needed()) + 2 + (terms.doorbell ? 1 : 0);
  if (descriptors > descriptors_to_spare()) {
    throw Refusal(FRAMECAST_ERROR_LIMIT,
                  "the daemon is at its limit of " + std::to_string(descriptor_limit()) +
                      " descriptors, and this subscriber needs " + std::to_string(descriptors) +
                      "; raise LimitNOFILE or ulimit -n");
  }
  try {
    promise_.set(descriptors_to_promise(slots));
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

Target Output::begin() {
  loan_ = ring_.begin();
  if (!loan_) throw std::logic_error(label_ + " has no free slot");
  paused_ = false;
  return {&spec_, &*shape_, loan_->buffer.get(), private_ring_ ? &private_ring_->next() : nullptr,
          on_card_.get()};
}

void Output::commit(framecast_frame_info info, size_t jpeg_size) {
  describe_layout(shape_->layout, jpeg_size, info);
  info.pixel_aspect = shape_->pixel_aspect;
  std::copy(shape_->to_camera.begin(), shape_->to_camera.end(), info.to_camera);
  info.published_ns = now_ns();
  ring_.commit(*loan_, info);
  ring_.ring_doorbells();
  for (Topic& topic : topics_) topic.publish_handle(loan_->slot, info);
  loan_.reset();
}

void Output::pause() {
  // Until it is ready, the worker may be making the lane.
  if (ready_ && lane_) {
    lane_->pause();
  } else {
    pause_ring();
  }
}

void Output::mark_stale() {
  ring_.mark_stale();
  for (Topic& topic : topics_) topic.forget();
}

void Output::pause_ring() {
  if (std::exchange(paused_, true)) return;
  loan_.reset();
  ring_.pause();
  for (Topic& topic : topics_) topic.forget();
}

}  // namespace fc
