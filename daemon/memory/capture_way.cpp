#include "daemon/memory/capture_way.hpp"

#include "core/posix.hpp"

namespace fc {
namespace {

// The CPU reads what it prepares, and a picture that has to outlast its buffer is copied anyway.
bool gpu_could_read_in_place(const PlanShape& plan, const InputTerms& input) {
  return plan.input && !input.needs_preparing && !input.keeps_previous && input.io != IoMethod::kCopy;
}

bool must_lend(const InputTerms& input) { return input.io == IoMethod::kUserptr && !input.needs_preparing; }

std::vector<CaptureWay> ways_in_place(const MemoryPlan& plan, const InputTerms& input) {
  std::vector<CaptureWay> ways;
  if (!gpu_could_read_in_place(plan, input)) return ways;
  const bool may_lend = input.io != IoMethod::kMmap;
  const bool may_pin = plan.has_pinned_input() || !plan.input_is_stated;
  if (may_lend && plan.input == MemoryKind::kManaged) ways.push_back(CaptureWay::kManaged);
  if (may_lend && may_pin) ways.push_back(CaptureWay::kPinned);
  if (!must_lend(input) && may_pin && plan.gpu->info().host_register) ways.push_back(CaptureWay::kRegistered);
  return ways;
}

}  // namespace

CaptureWay usual_way(const PlanShape& plan, const InputTerms& input) {
  const bool in_place = gpu_could_read_in_place(plan, input) && input.io != IoMethod::kMmap;
  if (in_place && plan.has_pinned_input()) return CaptureWay::kPinned;
  if (!must_lend(input)) return CaptureWay::kOwn;
  return in_place ? CaptureWay::kManaged : CaptureWay::kOrdinary;
}

std::vector<WayOption> ways_for(const MemoryPlan& plan, const InputTerms& input, const DriverTraits& driver) {
  // Such a driver flushes nothing, so a stale read could come at any time, long after a trial.
  const bool may_turn_stale = driver.writes_with_cpu && plan.pinned_is_uncached() && !must_lend(input);
  const char* rule =
      may_turn_stale ? "this driver writes through the CPU's caches, which this GPU cannot see" : "";
  std::vector<WayOption> options;
  for (const CaptureWay way : ways_in_place(plan, input)) options.push_back({way, rule});
  const bool shuns_own_buffers = driver.own_buffers_uncached && input.io != IoMethod::kMmap;
  if (must_lend(input) || shuns_own_buffers) options.push_back({CaptureWay::kOrdinary});
  if (!must_lend(input)) options.push_back({CaptureWay::kOwn});
  return options;
}

HostBuffer BufferSupply::lend(size_t bytes) const {
  if (way_ == CaptureWay::kManaged) return plan_.allocate(MemoryKind::kManaged, round_up_to_page(bytes));
  return way_ == CaptureWay::kPinned ? plan_.pinned_buffer(bytes) : ordinary_buffer(bytes);
}

HostBuffer BufferSupply::adopt(std::shared_ptr<uint8_t> mapping, size_t bytes) const {
  if (way_ != CaptureWay::kRegistered) return {std::move(mapping)};
  struct Registered {
    std::shared_ptr<uint8_t> mapping;
    Gpu::Memory registration;  // last, so that it ends while the pages are still mapped
  };
  const auto both = std::make_shared<Registered>();
  both->mapping = std::move(mapping);
  both->registration = plan_.gpu->register_host(both->mapping.get(), round_up_to_page(bytes));
  return {{both, both->mapping.get()}, both->registration.get(), /*managed=*/false, own_buffers_uncached_};
}

}  // namespace fc
