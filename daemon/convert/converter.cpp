#include "daemon/convert/converter.hpp"

#include <algorithm>
#include <cstring>

#include "core/spin.hpp"
#include "kernels/cpu/convert.hpp"

namespace fc {
namespace {

uint8_t* gpu_address(const Target& target) {
  return target.private_slot ? target.private_slot->device : target.buffer->device_view.get();
}

}  // namespace

Converter::Converter(const MemoryPlan& plan, const ImageLayout& input, Terms terms, Deinterlace deinterlace)
    : gpu_(plan.gpu.get()),
      input_layout_(input),
      deinterlace_(deinterlace),
      may_spin_(terms.may_spin),
      helpers_(!gpu_ && terms.may_use_helpers ? BandPool::for_pictures_of(input.size) : nullptr) {
  const bool keeps_previous = deinterlace == Deinterlace::kAdaptive;
  if (keeps_previous || (gpu_ && !terms.direct)) input_ring_.emplace(plan, plan.input, input.bytes);
  if (!gpu_) return;
  if (!gpu_->info().integrated && plan.input == MemoryKind::kPinned) {
    current_.on_card = gpu_->allocate_on_card(input.bytes);
    if (keeps_previous) previous_.on_card = gpu_->allocate_on_card(input.bytes);
  }
  stream_ = gpu_->create_stream(terms.priority);
}

void Converter::load(const Picture& picture) {
  picture_ = picture;
  ++loaded_;
  if (deinterlace_ == Deinterlace::kAdaptive) std::swap(current_, previous_);
  current_.uploaded = false;
  if (!input_ring_) {
    current_.image = gpu_ ? picture.device.value() : picture.host;
    return;
  }
  // A raw output does not read the copy, so it waits until something does.
  copy_pending_ = true;
  if (deinterlace_ == Deinterlace::kAdaptive) fill_input_ring();
}

void Converter::fill_input_ring() {
  if (!std::exchange(copy_pending_, false)) return;
  current_.slot = &input_ring_->next();
  copy_image(picture_.host, view_of(input_layout_, current_.slot->host.get()));
  current_.image = const_view_of(input_layout_, gpu_ ? current_.slot->device : current_.slot->host.get());
}

Job Converter::make_job(const Target& target, uint8_t* output, int shown_field) const {
  Job job{current_.image,
          picture_.colour,
          view_of(target.shape->layout, output),
          target.shape->geometry,
          {deinterlace_, shown_field, previous_.image}};
  std::copy_n(target.spec->pad.begin(), 3, job.pad);
  std::copy_n(target.spec->mean.begin(), 3, job.mean);
  std::copy_n(target.spec->std.begin(), 3, job.std);
  return job;
}

void Converter::convert(const std::vector<Target>& targets, int shown_field) {
  bool any_by_gpu = false;
  for (const Target& target : targets) {
    uint8_t* output = target.buffer->memory.data();
    if (target.spec->format) fill_input_ring();
    if (by_gpu(target)) {
      any_by_gpu = true;
    } else if (target.spec->format && helpers_) {
      helpers_->convert(make_job(target, output, shown_field));
    } else if (target.spec->format) {
      cpu::convert(make_job(target, output, shown_field));
    } else {
      copy_image(picture_.host, view_of(target.shape->layout, output));
    }
  }
  try {
    if (any_by_gpu) convert_on_gpu(targets, shown_field);
  } catch (const GpuError& error) {
    // Earlier launches may still be using buffers that are about to be given back.
    if (!error.sticky()) gpu_->synchronize(stream_);
    throw;
  }
}

// Returns whether there was any.
bool Converter::attach_managed(const std::vector<Target>& targets, Gpu::Owner owner) {
  bool any = false;
  const auto attach = [&](const HostBuffer* buffer) {
    if (!buffer || !buffer->managed) return;
    gpu_->attach(stream_, buffer->device, owner);
    any = true;
  };
  attach(current_.slot);
  attach(previous_.slot);
  for (const Target& target : targets) attach(by_gpu(target) ? target.private_slot : nullptr);
  return any;
}

void Converter::upload(Input& input) {
  if (!input.on_card || !input.image.plane[0] || input.uploaded) return;
  gpu_->copy(stream_, input.image, view_of(input_layout_, input.on_card.get()));
  input.image = const_view_of(input_layout_, input.on_card.get());
  input.uploaded = true;
}

// The last wait predicts this one. A short one is spun out if the ration allows, and else slept through in
// naps, which take less CPU than the interrupt and the driver's thread behind a blocking wait.
void Converter::wait_for_gpu() {
  constexpr int64_t kNap = 50 * kMillisecond / 1000;
  Traffic& traffic = gpu_->traffic();
  const int64_t start = now_ns(), deadline = start + Traffic::kShortWait;
  const auto finished = [this] { return gpu_->finished(stream_); };
  if (last_wait_ns_ < Traffic::kShortWait && may_spin_ && traffic.may_spin(start)) {
    spin_until(deadline, finished);
    traffic.spun(start, now_ns());
  } else if (last_wait_ns_ < Traffic::kShortWait) {
    for (int64_t nap = last_wait_ns_ / 2; !finished() && now_ns() < deadline; nap = kNap)
      std::this_thread::sleep_for(std::chrono::nanoseconds(nap));
  }
  gpu_->synchronize(stream_);
  last_wait_ns_ = now_ns() - start;
}

// Before Thor, a Jetson's CPU faults on managed memory that a busy stream could reach. So each slot belongs
// to the host except while this camera's own kernels run, and no camera can fault on account of another.
void Converter::convert_on_gpu(const std::vector<Target>& targets, int shown_field) {
  std::optional<Traffic::Turn> turn(std::in_place, gpu_->traffic());
  const bool managed = attach_managed(targets, Gpu::Owner::kStream);
  // On an idle bus, one plain kernel is quickest straight across it: it reads each byte once and in order.
  // Anything else would cross many times.
  const bool staged = turn->staged();
  const Target& first = targets.front();
  if (targets.size() > 1 ||
      (first.spec->format && (staged || !is_plain(make_job(first, gpu_address(first), shown_field))))) {
    upload(current_);
    upload(previous_);
  }
  for (const Target& target : targets) {
    if (!by_gpu(target)) continue;
    uint8_t* output = gpu_address(target);
    if (staged && target.on_card) {
      gpu_->launch(stream_, make_job(target, target.on_card, shown_field));
      gpu_->copy(stream_, const_view_of(target.shape->layout, target.on_card),
                 view_of(target.shape->layout, output));
    } else if (target.spec->format) {
      gpu_->launch(stream_, make_job(target, output, shown_field));
    } else {
      // The picture is in pinned memory, which the CPU may only be able to read uncached.
      gpu_->copy(stream_, current_.image, view_of(target.shape->layout, output));
    }
  }
  wait_for_gpu();
  turn.reset();
  if (managed) {
    // Queued behind a running kernel, this attach would need a driver callback, which adds jitter.
    attach_managed(targets, Gpu::Owner::kHost);
    gpu_->synchronize(stream_);
  }

  for (const Target& target : targets) {
    if (!by_gpu(target) || !target.private_slot) continue;
    std::memcpy(target.buffer->memory.data(), target.private_slot->host.get(), target.shape->layout.bytes);
  }
}

}  // namespace fc
