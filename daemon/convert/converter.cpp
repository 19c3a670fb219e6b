#include "daemon/convert/converter.hpp"

#include <algorithm>

#include "daemon/convert/cpu_converter.hpp"
#include "daemon/convert/gpu_converter.hpp"

namespace fc {

void Converter::load(const Frame& frame) {
  ++loaded_;
  take(frame);
}

Job Converter::make_job(const Target& target, const ConstImage& input, const ConstImage& previous,
                        uint8_t* output, int shown_field) const {
  Job job{input,
          colour_,
          view_of(target.shape->layout, output),
          target.shape->geometry,
          {deinterlace_, shown_field, previous}};
  std::copy_n(target.spec->pad.begin(), 3, job.pad);
  std::copy_n(target.spec->mean.begin(), 3, job.mean);
  std::copy_n(target.spec->std.begin(), 3, job.std);
  return job;
}

std::unique_ptr<Converter> make_converter(const MemoryPlan& plan, const Feed& feed, Converter::Terms terms) {
  if (plan.gpu) return std::make_unique<GpuConverter>(plan, feed, terms);
  return std::make_unique<CpuConverter>(plan, feed, terms);
}

int capture_copies(const MemoryPlan& plan, const Feed& feed, CaptureWay way) {
  const bool copies_for_gpu = plan.gpu && !is_direct(plan, feed, way);
  return copies_for_gpu || feed.keeps_previous() || !is_woven(feed.mode.stored_fields) ? 1 : 0;
}

void copy_on_cpu(const ConstImage& picture, Target& target) {
  charge_to(target,
            [&] { copy_image(picture, view_of(target.shape->layout, target.buffer->memory.data())); });
}

}  // namespace fc
