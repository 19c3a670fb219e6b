#include "daemon/doctor/trial_camera.hpp"

#include <algorithm>
#include <random>

#include "kernels/cpu/convert.hpp"

namespace fc::doctor {
namespace {

constexpr size_t kDefaultHold = 3;
constexpr size_t kTrialSlots = kSlotsUnwatched + kDefaultHold;
constexpr Colour kTrialColour{Matrix::kBt709, Range::kLimited};

CaptureWay way_of(const PlanShape& plan, bool direct) {
  if (!direct) return CaptureWay::kOwn;
  return plan.has_pinned_input() ? CaptureWay::kPinned : CaptureWay::kManaged;
}

Feed feed_of(const Sample& sample) {
  SourceMode mode{{sample.input_layout}};
  mode.colour.colour = kTrialColour;
  return {CameraConfig(), mode};
}

}  // namespace

Sample::Sample(Size size)
    : input_layout(make_layout(PixelFormat::kUyvy, size)),
      output_layout(make_layout(PixelFormat::kRgba, size)),
      input(input_layout.bytes),
      output(output_layout.bytes) {
  std::generate(input.begin(), input.end(), std::minstd_rand());
  cpu::convert(
      {const_view_of(input_layout, input.data()), kTrialColour, view_of(output_layout, output.data())},
      cpu::Isa::kScalar);
}

size_t camera_bytes(const Route& route, const Sample& sample) {
  return input_bytes(route.plan, {sample.input_layout}, way_of(route.plan, route.direct)) +
         output_bytes(route.plan, sample.output_layout, kTrialSlots);
}

TrialCamera::TrialCamera(const MemoryPlan& plan, bool direct, const Sample& sample)
    : sample_(sample),
      destination_(plan, Residence::kHost, {}, shape_output({}, {sample.input_layout}), "the trial",
                   /*may_stage=*/false),
      converter_(make_converter(plan, feed_of(sample),
                                {direct, /*may_spin=*/true, /*may_use_helpers=*/plan.gpu != nullptr})) {
  const size_t bytes = sample.input.size();
  while (captures_.size() < kCaptureBuffers) {
    // Ordinary memory stands for a driver's own buffers.
    const HostBuffer memory =
        direct ? BufferSupply(plan, way_of(plan, direct)).lend(bytes) : ordinary_buffer(bytes);
    std::copy(sample.input.begin(), sample.input.end(), memory.host.get());
    const Picture picture = picture_in(memory, sample.input_layout);
    captures_.push_back(PictureBuffer::make({memory})->seal(picture, /*keepable=*/false));
  }
  while (frames_.size() < kTrialSlots) frames_.push_back(destination_.make_buffer(kTrialSlots));
}

void TrialCamera::convert() {
  batch_.conversions = {destination_.aim_at(*frames_[turn_ % frames_.size()])};
  converter_->load(captures_[turn_ % captures_.size()]);
  converter_->run(batch_);
  if (batch_.gpu_times) gpu_waits_.add(batch_.gpu_times->wait_ns);
  batch_.gpu_times.reset();
  ++turn_;
}

bool TrialCamera::correct() const {
  return std::all_of(frames_.begin(), frames_.begin() + std::min(turn_, frames_.size()),
                     [&](const auto& frame) {
                       return std::equal(sample_.output.begin(), sample_.output.end(), frame->memory.data());
                     });
}

}  // namespace fc::doctor
