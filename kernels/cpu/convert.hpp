// Conversion on the CPU.
#pragma once

#include "kernels/job.hpp"

namespace fc::cpu {

enum class Isa { kScalar, kAvx2, kNeon };

const char* name_of(Isa isa);
bool available(Isa isa);
Isa best_isa();

// Runs on the calling thread, in 400 KiB of its stack, and allocates nothing. Throws std::invalid_argument if
// `isa` is not available or the job is impossible.
void convert(const Job& job, Isa isa = best_isa());

}  // namespace fc::cpu
