#include "daemon/memory/needs.hpp"

#include <algorithm>

#include "core/posix.hpp"

namespace fc {
namespace {

// A converter copies pictures into a ring if the GPU cannot read them where they are, or to keep the last.
size_t input_ring_slots(const PlanShape& plan, bool in_our_buffers, bool keeps_previous) {
  const bool direct = in_our_buffers && plan.direct_capture();
  const bool copies_for_gpu = plan.input && !direct;
  return keeps_previous || copies_for_gpu ? kPrivateRingDepth : 0;
}

}  // namespace

bool lends_buffers(const PlanShape& plan, const InputTerms& input) {
  // The CPU reads what it prepares, and lent buffers may be uncached.
  if (input.needs_preparing) return false;
  if (input.io != IoMethod::kAuto) return input.io == IoMethod::kUserptr;
  // A picture that has to outlast its buffer is copied anyway, so buffers of ours would save nothing.
  return plan.direct_capture() && !input.keeps_previous;
}

size_t input_bytes(const PlanShape& plan, const InputTerms& input) {
  // If a source turns the capture buffers down, the input ring takes their place.
  const size_t for_capture = lends_buffers(plan, input) ? kCaptureBuffers : 0;
  const size_t own = input.needs_preparing ? 1 : for_capture;
  return (own + input_ring_slots(plan, own != 0, input.keeps_previous)) *
         round_up_to_page(input.layout.bytes);
}

size_t lane_bytes(const PlanShape& plan, const ImageLayout& input, bool keeps_previous) {
  return (1 + input_ring_slots(plan, /*in_our_buffers=*/true, keeps_previous)) *
         round_up_to_page(input.bytes);
}

size_t output_bytes(const PlanShape& plan, const ImageLayout& output, size_t slots) {
  return (slots + (plan.private_output ? kPrivateRingDepth : 0)) * round_up_to_page(output.bytes);
}

std::optional<InputTerms> expected_input(const CameraConfig& camera) {
  if (!camera.size) return std::nullopt;
  const bool is_jpeg = camera.format == PixelFormat::kMjpeg;
  // A guess of two bytes a pixel, where only the source knows.
  const PixelFormat format = camera.format && !is_jpeg ? *camera.format : PixelFormat::kUyvy;
  const bool needs_weaving = !is_woven(camera.field.value_or(FieldLayout::kNone));
  return InputTerms{make_layout(format, *camera.size, camera.stride), camera.io, is_jpeg || needs_weaving};
}

std::optional<InputShape> expected_shape(const CameraConfig& camera) {
  const std::optional<InputTerms> input = expected_input(camera);
  if (!input) return std::nullopt;
  return InputShape{input->layout, camera.pixel_aspect.value_or(1)};
}

std::vector<OutputSpec> distinct_outputs(const CameraConfig& camera) {
  std::vector<OutputSpec> specs;
  for (const OutputConfig& output : camera.outputs) {
    if (std::find(specs.begin(), specs.end(), output.spec) == specs.end()) specs.push_back(output.spec);
  }
  return specs;
}

size_t configured_bytes(const PlanShape& plan, const Config& config) {
  size_t bytes = 0;
  for (const CameraConfig& camera : config.cameras) {
    const std::optional<InputShape> input = expected_shape(camera);
    if (!input) continue;
    bytes += input_bytes(plan, expected_input(camera).value());
    for (const OutputSpec& spec : distinct_outputs(camera)) {
      bytes += output_bytes(plan, shape_output(spec, *input).layout, kSlotsUnwatched);
    }
  }
  return bytes;
}

void check_budget(const Config& config, const PlanShape& plan, const MemoryBudget& budget) {
  budget.check(configured_bytes(plan, config), "this configuration",
               "size, or the number of cameras and outputs");
}

}  // namespace fc
