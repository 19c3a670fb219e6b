#include "daemon/camera/capture_trial.hpp"

#include "daemon/memory/budget.hpp"

namespace fc {

CaptureTrial::CaptureTrial(const MemoryPlan& plan, const InputTerms& input, Source& source,
                           WayChooser& chooser, const Reserve& reserve)
    : plan_(plan), source_(source), chooser_(chooser), way_(usual_way(plan, input)) {
  const std::optional<DriverTraits> driver = source.driver();
  has_driver_ = driver.has_value();
  if (driver) {
    chooser_.begin(driver->identity, ways_for(plan, input, *driver));
    while (!try_to_start(*driver, reserve)) continue;
    way_ = chooser_.way();
  } else {
    const bool took_supply = source.start({plan, way_});
    if (!took_supply) way_ = CaptureWay::kOwn;
  }
  const bool own_are_uncached = driver && driver->own_buffers_uncached;
  captures_uncached_ = (way_ == CaptureWay::kPinned && plan.pinned_is_uncached()) ||
                       (way_ == CaptureWay::kRegistered && own_are_uncached);
}

bool CaptureTrial::try_to_start(const DriverTraits& driver, const Reserve& reserve) {
  try {
    reserve(chooser_.way());
    if (chooser_.doubts_reads()) read_check_.emplace(plan_);
    source_.start({plan_, chooser_.way(), driver.own_buffers_uncached});
    chooser_.started();
    return true;
  } catch (const std::exception& error) {
    read_check_.reset();
    if (is_sticky(error)) throw;
    const bool lacks_memory = dynamic_cast<const OverBudget*>(&error) != nullptr;
    const bool has_another = chooser_.refused(error.what(), /*lasting=*/!lacks_memory);
    if (!has_another) throw;
    return false;
  }
}

bool CaptureTrial::admits(const Captured& captured) {
  if (!has_driver_) return true;
  const bool is_best_left = chooser_.delivered();
  if (!is_best_left) return false;
  if (!read_check_ || !chooser_.doubts_reads()) return true;
  const ReadCheck::Verdict verdict = read_check_->look(captured.frame, captured.stamp.dequeued_ns);
  if (verdict == ReadCheck::Verdict::kFresh) chooser_.trust_reads();
  if (verdict == ReadCheck::Verdict::kStale) chooser_.reject_reads(ReadCheck::kStaleText);
  return verdict != ReadCheck::Verdict::kStale;
}

bool CaptureTrial::blames_way_for(const SourceDown& down) {
  // A camera that has gone, or whose signal has, proves nothing.
  const bool may_be_the_way = down.state() == CameraState::kOffline && !down.is("absent");
  return has_driver_ && may_be_the_way && chooser_.failed(down.what());
}

}  // namespace fc
