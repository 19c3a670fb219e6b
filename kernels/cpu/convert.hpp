// Conversion on the CPU.
#pragma once

#include "kernels/job.hpp"

namespace fc::cpu {

enum class Isa { kScalar, kAvx2, kNeon };

const char* name_of(Isa isa);
bool available(Isa isa);
Isa best_isa();

// Runs on the calling thread and allocates nothing. `isa` must be available.
void convert(const Job& job, Isa isa = best_isa());

}  // namespace fc::cpu
