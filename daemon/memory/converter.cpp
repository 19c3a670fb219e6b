#include "daemon/memory/converter.hpp"

#include <cstring>

#include "kernels/cpu/convert.hpp"

namespace fc {

Converter::Converter(const MemoryPlan& plan, const ImageLayout& input, bool direct)
    : gpu_(plan.gpu.get()), input_layout_(input) {
  if (!gpu_) return;
  if (!direct) input_ring_.emplace(plan, *plan.input, input.bytes);
  stream_ = gpu_->create_stream();
}

void Converter::convert(const Picture& picture, const std::vector<Target>& targets) {
  if (!gpu_) {
    for (const Target& target : targets) {
      cpu::convert({picture.host, picture.colour, view_of(target.layout, target.buffer->memory.data())});
    }
    return;
  }
  try {
    convert_on_gpu(picture, targets);
  } catch (const GpuError& error) {
    // Earlier launches may still be using buffers that are about to be given back.
    if (!error.sticky()) gpu_->synchronize(stream_);
    throw;
  }
}

// Returns whether there was any.
bool Converter::attach_managed(const HostBuffer* input, const std::vector<Target>& targets,
                               Gpu::Owner owner) {
  bool any = false;
  const auto attach = [&](const HostBuffer* buffer) {
    if (!buffer || !buffer->managed) return;
    gpu_->attach(stream_, buffer->device, owner);
    any = true;
  };
  attach(input);
  for (const Target& target : targets) attach(target.private_slot);
  return any;
}

// Before Thor, a Jetson's CPU faults on managed memory that a busy stream could reach. So each slot belongs
// to the host except while this camera's own kernel runs, and no camera can fault on account of another.
void Converter::convert_on_gpu(const Picture& picture, const std::vector<Target>& targets) {
  const HostBuffer* slot = input_ring_ ? &input_ring_->next() : nullptr;
  if (slot) copy_image(picture.host, view_of(input_layout_, slot->host.get()));
  const ConstImage input = slot ? const_view_of(input_layout_, slot->device) : picture.device.value();

  const bool managed = attach_managed(slot, targets, Gpu::Owner::kStream);
  for (const Target& target : targets) {
    uint8_t* output = target.private_slot ? target.private_slot->device : target.buffer->device_view.get();
    gpu_->launch(stream_, {input, picture.colour, view_of(target.layout, output)});
  }
  gpu_->synchronize(stream_);
  if (managed) {
    // Queued behind a running kernel, this attach would need a driver callback, which adds jitter.
    attach_managed(slot, targets, Gpu::Owner::kHost);
    gpu_->synchronize(stream_);
  }

  for (const Target& target : targets) {
    if (!target.private_slot) continue;
    std::memcpy(target.buffer->memory.data(), target.private_slot->host.get(), target.layout.bytes);
  }
}

}  // namespace fc
