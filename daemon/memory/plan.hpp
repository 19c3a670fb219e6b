// Where captured bytes live and where the kernel writes. docs/internals/memory.md gives the reasons.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "config/config.hpp"
#include "daemon/gpu/gpu.hpp"

namespace fc {

// Memory that both the CPU and, if `device` is set, the GPU can address.
struct HostBuffer {
  std::shared_ptr<uint8_t> host;
  uint8_t* device = nullptr;
  bool managed = false;
  bool uncached = false;  // for the CPU, which may then write it, but should never read it
};

// Zeroed, page-aligned memory that only the CPU can address.
HostBuffer ordinary_buffer(size_t bytes);

struct PlanShape {
  std::optional<MemoryKind> input;  // of the input ring; empty if the CPU converts
  // Set: the kernel writes to a private ring of this kind, and the CPU copies the result to the frame ring.
  // Empty: it writes to the frame ring itself, which is registered.
  std::optional<MemoryKind> private_output;

  std::string name() const;
  const char* backend() const { return input ? "cuda" : "cpu"; }
  // Whether the GPU reads pictures in place that the CPU has written to a pinned_buffer().
  bool has_pinned_input() const { return input == MemoryKind::kPinned; }
};

struct MemoryPlan : PlanShape {
  std::shared_ptr<Gpu> gpu;  // null if the CPU converts
  std::string reason;
  bool input_is_stated = false;  // by `memory`, so no other kind may stand in for it

  // As on the Jetsons that have no I/O coherence, which are those that cannot register memory.
  bool pinned_is_uncached() const { return gpu && gpu->info().integrated && !gpu->info().host_register; }
  // Whether the pictures are in host memory, and the GPU has quicker memory of its own to stage them in.
  bool crosses_a_bus() const { return gpu && !gpu->info().integrated && has_pinned_input(); }

  HostBuffer allocate(MemoryKind kind, size_t bytes) const;
  // Whole pages, as drivers want them.
  HostBuffer pinned_buffer(size_t bytes) const;
};

// The daemon's plan, or the CPU's if the camera asks for that.
const MemoryPlan& plan_of_camera(const MemoryPlan& daemons, const CameraConfig& camera);

using GpuOpener = std::function<std::unique_ptr<Gpu>(int index)>;

// From the GPU's attributes and trial calls, never from its name. Throws GpuError if `backend` is cuda and
// the GPU cannot be used.
MemoryPlan choose_plan(const Config& config, const GpuOpener& open_gpu);

// The same for a GPU that is open.
MemoryPlan plan_for(std::shared_ptr<Gpu> gpu, MemoryChoice choice);

}  // namespace fc
