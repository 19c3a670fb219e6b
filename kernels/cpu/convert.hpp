// Conversion on the CPU.
#pragma once

#include "kernels/develop.hpp"
#include "kernels/job.hpp"

namespace fc::cpu {

enum class Isa { kScalar, kAvx2, kNeon };

const char* name_of(Isa isa);
bool available(Isa isa);
Isa best_isa();

// A conversion reaches this as it starts, and then before each line unless the job takes little longer than a
// copy of its input. It may wait there, or throw to end the conversion.
class Checkpoint {
 public:
  virtual ~Checkpoint() = default;
  virtual void reach() = 0;
};

// Runs on the calling thread, in 700 KiB of its stack, and allocates nothing. Throws std::invalid_argument if
// `isa` is not available or the job is impossible.
void convert(const Job& job, Isa isa = best_isa(), Checkpoint* checkpoint = nullptr);

// The same for a Bayer picture.
void develop(const DevelopJob& job, Isa isa = best_isa(), Checkpoint* checkpoint = nullptr);

}  // namespace fc::cpu
