// The ways in which a frame can get from its source to a kernel. docs/internals/memory.md gives the reasons.
#pragma once

#include <vector>

#include "daemon/memory/plan.hpp"

namespace fc {

// Best first. A GPU reads the buffers of the first three in place.
enum class CaptureWay {
  kManaged,     // the source fills managed memory of ours
  kPinned,      // it fills pinned memory of ours
  kRegistered,  // it fills its own buffers, which are registered with CUDA
  kOrdinary,    // it fills ordinary memory of ours, which the CPU reads cached
  kOwn,         // it fills its own buffers, and the CPU reads those
};
constexpr const char* kCaptureWayNames[] = {"managed", "pinned", "registered", "ordinary", "own"};

constexpr const char* name_of(CaptureWay way) { return kCaptureWayNames[static_cast<size_t>(way)]; }
constexpr bool is_read_by_gpu(CaptureWay way) { return way <= CaptureWay::kRegistered; }
constexpr bool lends_buffers(CaptureWay way) {
  return way != CaptureWay::kRegistered && way != CaptureWay::kOwn;
}
constexpr const char* io_name(CaptureWay way) { return lends_buffers(way) ? "userptr" : "mmap"; }

// What decides the ways that suit a camera's input, and the memory that it takes.
struct InputTerms {
  ImageLayout layout;  // of the pictures that kernels read
  IoMethod io = IoMethod::kAuto;
  bool needs_preparing = false;  // the pictures are made in a buffer of their own, and not captured into one
  bool keeps_previous = false;   // for adaptive deinterlacing
  size_t source_bytes = 0;       // what the source allocates for itself
};

// What is known of a driver before it is tried.
struct DriverTraits {
  std::string name;
  std::string identity;  // what a trial has shown holds for as long as this stays the same
  bool own_buffers_uncached = false;
  bool writes_with_cpu = false;  // and so through the CPU's caches
};

struct WayOption {
  CaptureWay way;
  std::string ruled_out;  // why it is not to be tried, if it is not
};

// The way of a file or a pattern, which need no trial. Its memory is what every camera is promised.
CaptureWay usual_way(const PlanShape& plan, const InputTerms& input);

// Those that the plan and the configuration allow, best first. The GPU does not read the last in place.
std::vector<WayOption> ways_for(const MemoryPlan& plan, const InputTerms& input, const DriverTraits& driver);

// The memory of one way. Both methods throw a failure to allocate or to register.
class BufferSupply {
 public:
  // `plan` must outlive the buffers.
  BufferSupply(const MemoryPlan& plan, CaptureWay way, bool own_buffers_uncached = false)
      : plan_(plan), way_(way), own_buffers_uncached_(own_buffers_uncached) {}

  bool lends() const { return lends_buffers(way_); }
  // If it lends: whole pages for the source to fill.
  HostBuffer lend(size_t bytes) const;
  // If it does not: one of the source's own buffers, as kernels are to find it.
  HostBuffer adopt(std::shared_ptr<uint8_t> mapping, size_t bytes) const;

 private:
  const MemoryPlan& plan_;
  const CaptureWay way_;
  const bool own_buffers_uncached_;
};

// How a camera captures, for its status.
struct CaptureOutcome {
  CaptureWay way = CaptureWay::kOwn;
  int copies = 0;      // of each picture by the CPU, before a kernel reads it
  std::string reason;  // why better ways were passed over; empty if none was
};

}  // namespace fc
