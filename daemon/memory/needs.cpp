#include "daemon/memory/needs.hpp"

#include <algorithm>

#include "core/posix.hpp"

namespace fc {
namespace {

// A converter copies pictures into a ring if the GPU cannot read them where they are, or to keep the last.
size_t input_ring_slots(const PlanShape& plan, bool gpu_reads_in_place, bool keeps_previous) {
  const bool copies_for_gpu = plan.input && !gpu_reads_in_place;
  return keeps_previous || copies_for_gpu ? kPrivateRingDepth : 0;
}

}  // namespace

size_t input_bytes(const PlanShape& plan, const InputTerms& input, CaptureWay way) {
  const size_t lent = lends_buffers(way) ? kCaptureBuffers : 0;
  const size_t spare = input.needs_preparing ? 1 : 0;
  const bool in_place = input.needs_preparing ? plan.has_pinned_input() : is_read_by_gpu(way);
  const size_t ring = input_ring_slots(plan, in_place, input.keeps_previous);
  return (lent + spare + ring) * round_up_to_page(input.layout.bytes);
}

size_t input_bytes(const PlanShape& plan, const InputTerms& input) {
  return input_bytes(plan, input, usual_way(plan, input));
}

size_t lane_bytes(const PlanShape& plan, const ImageLayout& input, bool keeps_previous) {
  return (1 + input_ring_slots(plan, plan.has_pinned_input(), keeps_previous)) *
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

size_t configured_bytes(const PlanShape& daemons, const Config& config) {
  size_t bytes = 0;
  for (const CameraConfig& camera : config.cameras) {
    const std::optional<InputShape> input = expected_shape(camera);
    if (!input) continue;
    const PlanShape plan = camera.backend == BackendChoice::kCpu ? PlanShape() : daemons;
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
