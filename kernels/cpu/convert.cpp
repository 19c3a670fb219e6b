#include "kernels/cpu/convert.hpp"

#include <stdexcept>
#include <string>

#include "kernels/cpu/back_ends.hpp"

namespace fc::cpu {

const char* name_of(Isa isa) { return isa == Isa::kAvx2 ? "avx2" : isa == Isa::kNeon ? "neon" : "scalar"; }

bool available(Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx2) return __builtin_cpu_supports("avx2");
#elif defined(__aarch64__)
  if (isa == Isa::kNeon) return true;  // part of the architecture
#endif
  return isa == Isa::kScalar;
}

Isa best_isa() {
  return available(Isa::kAvx2) ? Isa::kAvx2 : available(Isa::kNeon) ? Isa::kNeon : Isa::kScalar;
}

void convert(const Job& job, Isa isa) {
  if (!available(isa)) throw std::invalid_argument(std::string("this processor has no ") + name_of(isa));
  if (!is_valid(job)) {
    throw std::invalid_argument("cannot convert " + to_string(job.input.size) + " " +
                                fc::name_of(job.input.format) + " to " + to_string(job.output.size) + " " +
                                fc::name_of(job.output.format) + " with this geometry");
  }
  const Stages* stages = &kScalarStages;
  int columns_done = 0;
#if defined(__x86_64__)
  if (isa == Isa::kAvx2) columns_done = convert_blocks_avx2(job);
#elif defined(__aarch64__)
  if (isa == Isa::kNeon) columns_done = convert_blocks_neon(job);
#endif
  run_pipeline(job, *stages, columns_done);
}

}  // namespace fc::cpu
