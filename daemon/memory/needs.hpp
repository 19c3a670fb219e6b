// What each part of a camera takes from the memory budget.
#pragma once

#include <optional>

#include "daemon/memory/budget.hpp"
#include "daemon/memory/capture_way.hpp"

namespace fc {

constexpr size_t kCaptureBuffers = 4;
constexpr size_t kPrivateRingDepth = 2;
constexpr size_t kSlotsUnwatched = 2;

// A camera's capture buffers, its buffer for preparing, and its input ring.
size_t input_bytes(const PlanShape& plan, const InputTerms& input, CaptureWay way);
// The same for the usual way. The way of a source's own buffers never needs more.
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
size_t configured_bytes(const PlanShape& daemons, const Config& config);

// Throws OverBudget unless those fit together.
void check_budget(const Config& config, const PlanShape& plan, const MemoryBudget& budget);

}  // namespace fc
