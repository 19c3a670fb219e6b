// What each part of a camera takes from the memory budget.
#pragma once

#include <optional>

#include "daemon/memory/budget.hpp"
#include "daemon/memory/plan.hpp"

namespace fc {

constexpr size_t kCaptureBuffers = 4;
constexpr size_t kPrivateRingDepth = 2;
constexpr size_t kSlotsUnwatched = 2;

// What decides the memory that a camera's input takes.
struct InputTerms {
  ImageLayout layout;  // of the pictures that kernels read
  IoMethod io = IoMethod::kAuto;
  bool needs_preparing = false;  // the pictures are made in a buffer of their own, and not captured into one
  bool keeps_previous = false;   // for adaptive deinterlacing
};

// Whether the source is to try filling buffers of ours, and not only its own.
bool lends_buffers(const PlanShape& plan, const InputTerms& input);

// A camera's capture buffers or its buffer for preparing, and its input ring.
size_t input_bytes(const PlanShape& plan, const InputTerms& input);

// A lane's spare buffer and its input ring.
size_t lane_bytes(const PlanShape& plan, const ImageLayout& input, bool keeps_previous);

// An output's frame ring of `slots`, and its private ring if the plan has one.
size_t output_bytes(const PlanShape& plan, const ImageLayout& output, size_t slots);

// Empty if only the device knows its size.
std::optional<InputTerms> expected_input(const CameraConfig& camera);
std::optional<InputShape> expected_shape(const CameraConfig& camera);

// The configured outputs, each distinct one once.
std::vector<OutputSpec> distinct_outputs(const CameraConfig& camera);

// With no subscribers, and without the cameras whose size is unknown.
size_t configured_bytes(const PlanShape& plan, const Config& config);

// Throws OverBudget unless those fit together.
void check_budget(const Config& config, const PlanShape& plan, const MemoryBudget& budget);

}  // namespace fc
