#include "daemon/memory/plan.hpp"

#include "core/posix.hpp"
#include "ipc/ring/writer.hpp"

namespace fc {
namespace {

const char* kind_name(MemoryKind kind) { return kind == MemoryKind::kManaged ? "managed" : "pinned"; }

// Why the frame ring cannot be registered; empty if it can.
std::string registration_obstacle(Gpu& gpu) {
  if (!gpu.info().host_register) return "this GPU cannot register host memory";
  try {
    const FrameBuffer trial(1);
    gpu.register_host(trial.memory.data(), trial.memory.size());
    return {};
  } catch (const GpuError& error) {
    if (error.sticky()) throw;
    return std::string("the frame ring cannot be registered (") + error.what() + ")";
  }
}

// Wakes the GPU before the first frame, and finds out now if the program has no code for it.
void trial_launch(const MemoryPlan& plan) {
  const ImageLayout input = make_layout(PixelFormat::kUyvy, {64, 2});
  const ImageLayout output = make_layout(PixelFormat::kRgba, input.size);
  const HostBuffer buffer = plan.allocate(MemoryKind::kPinned, input.bytes + output.bytes);
  std::fill_n(buffer.host.get(), input.bytes, 0);
  const Gpu::Stream stream = plan.gpu->create_stream(Gpu::Priority::kHigh);
  plan.gpu->launch(stream,
                   {const_view_of(input, buffer.device), {}, view_of(output, buffer.device + input.bytes)});
  plan.gpu->synchronize(stream);
}

}  // namespace

HostBuffer ordinary_buffer(size_t bytes) {
  const auto mapping = std::make_shared<Mapping>(Mapping::anonymous(bytes));
  return {{mapping, mapping->data()}};
}

std::string PlanShape::name() const {
  if (!input) return "cpu";
  return std::string(kind_name(*input)) + "-to-" +
         (private_output ? kind_name(*private_output) : "registered");
}

HostBuffer MemoryPlan::allocate(MemoryKind kind, size_t bytes) const {
  HostBuffer buffer{gpu->allocate(kind, bytes), nullptr, kind == MemoryKind::kManaged};
  buffer.uncached = kind == MemoryKind::kPinned && pinned_is_uncached();
  buffer.device = buffer.managed ? buffer.host.get() : gpu->device_address(buffer.host.get());
  return buffer;
}

HostBuffer MemoryPlan::pinned_buffer(size_t bytes) const {
  // CUDA packs small allocations together.
  const size_t page = round_up_to_page(1);
  const HostBuffer block = allocate(MemoryKind::kPinned, round_up_to_page(bytes) + page);
  const size_t skip = (page - reinterpret_cast<uintptr_t>(block.host.get()) % page) % page;
  return {{block.host, block.host.get() + skip}, block.device + skip, /*managed=*/false, block.uncached};
}

const MemoryPlan& plan_of_camera(const MemoryPlan& daemons, const CameraConfig& camera) {
  static const MemoryPlan kCpuPlan{};
  return camera.backend == BackendChoice::kCpu ? kCpuPlan : daemons;
}

MemoryPlan plan_for(std::shared_ptr<Gpu> gpu, MemoryChoice choice) {
  MemoryPlan plan{{}, std::move(gpu)};
  const GpuInfo& info = plan.gpu->info();
  if (choice == MemoryChoice::kManaged && !info.managed_memory) {
    throw GpuError(info.name + " has no managed memory; set memory to auto");
  }
  const bool pinned_is_uncached = plan.pinned_is_uncached();
  const bool prefers_managed = info.integrated && info.managed_memory && !info.concurrent_managed_access;
  const bool managed = choice == MemoryChoice::kAuto ? prefers_managed : choice == MemoryChoice::kManaged;
  plan.input = managed ? MemoryKind::kManaged : MemoryKind::kPinned;
  plan.input_is_stated = choice != MemoryChoice::kAuto;
  if (plan.input_is_stated) {
    plan.reason = std::string("memory is set to ") + kind_name(*plan.input);
  } else if (managed) {
    plan.reason = "this integrated GPU caches managed memory, but not pinned memory";
  } else {
    plan.reason = "this GPU reads pinned memory well, and drivers can capture straight into it";
  }
  const std::string obstacle = registration_obstacle(*plan.gpu);
  if (obstacle.empty()) {
    plan.reason += "; the kernel writes straight to the frame ring";
  } else {
    plan.private_output = pinned_is_uncached ? MemoryKind::kManaged : *plan.input;
    plan.reason += "; " + obstacle + ", so each result is copied once out of " +
                   kind_name(*plan.private_output) + " memory";
  }
  trial_launch(plan);
  return plan;
}

MemoryPlan choose_plan(const Config& config, const GpuOpener& open_gpu) {
  MemoryPlan cpu;
  cpu.reason = "backend is set to cpu";
  if (config.backend == BackendChoice::kCpu) return cpu;
  try {
    return plan_for(open_gpu(config.gpu), config.memory);
  } catch (const GpuError& error) {
    cpu.reason = std::string("CUDA cannot be used: ") + error.what();
    if (config.backend == BackendChoice::kCuda) throw GpuError("backend is set to cuda, but " + cpu.reason);
    return cpu;
  }
}

}  // namespace fc
