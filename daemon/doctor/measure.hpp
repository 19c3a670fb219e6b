// Times copies and conversions. docs/reference/commands.md states the method.
#pragma once

#include "daemon/doctor/report.hpp"
#include "daemon/memory/budget.hpp"

namespace fc::doctor {

// The reference load is four cameras.
constexpr int kStreamsAtOnce = 4;

// Each figure takes about `window_ns`. One that fails has an `error`, and the others go on.
std::vector<Speeds> measure(const std::vector<MemoryPlan>& plans, const std::vector<Load>& loads,
                            int64_t window_ns, const MemoryBudget& budget, Findings& findings);

// Fills in the three counts of cameras from the rest of `timing`.
void count_cameras(Timing& timing, int fps, size_t memory_limit);

// Adds a note if the timings show that the GPU is shared with busy processes.
void judge_gpu_waits(const std::vector<Speeds>& all, Findings& findings);

}  // namespace fc::doctor
