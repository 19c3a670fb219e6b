// The CPU back ends, private to kernels/cpu.
#pragma once

#include "kernels/job.hpp"

namespace fc::cpu {

// A vector back end converts as many whole blocks as fit in a row, and returns the columns that it did.
// Each exists only on its own architecture.
int convert_blocks_avx2(const Job& job);
int convert_blocks_neon(const Job& job);

// Converts from `first_column` to the right edge. False if the formats cannot be converted.
bool convert_scalar(const Job& job, int first_column);

}  // namespace fc::cpu
