#include "daemon/convert/cpu_converter.hpp"

#include "kernels/cpu/convert.hpp"

namespace fc {

CpuConverter::CpuConverter(const MemoryPlan& plan, const Feed& feed, Terms terms)
    : Converter(feed),
      layout_(feed.mode.layout),
      helpers_(terms.may_use_helpers ? BandPool::for_pictures_of(layout_.size) : nullptr) {
  if (feed.keeps_previous()) history_.emplace(plan, std::nullopt, layout_.bytes);
}

void CpuConverter::take(const Frame& frame) {
  if (!history_) {
    current_ = frame.picture().host;
    return;
  }
  uint8_t* copy = history_->next().host.get();
  copy_image(frame.picture().host, view_of(layout_, copy));
  previous_ = std::exchange(current_, const_view_of(layout_, copy));
}

void CpuConverter::run(Batch& batch) {
  for (Target& target : batch.copies) copy_on_cpu(current_, target);
  for (Target& target : batch.conversions) {
    const Job job = make_job(target, current_, previous_, target.buffer->memory.data(), batch.shown_field);
    charge_to(target, [&] { convert(job, target); });
  }
}

void CpuConverter::convert(const Job& job, Target& target) {
  if (helpers_ && is_plain(job)) return helpers_->convert(job);
  try {
    cpu::convert(job, cpu::best_isa(), target.checkpoint);
  } catch (const Abandoned&) {
    target.abandoned = true;
  }
}

}  // namespace fc
