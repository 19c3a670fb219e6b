// The entry to an earlier release's kernels. This is compiled against that release's headers, in a namespace
// of its own. Its Job must be the start of today's.
#include "kernels/cuda/convert.hpp"

extern "C" cudaError_t framecast_baseline_convert(const void* job, size_t job_bytes, cudaStream_t stream) {
  if (job_bytes < sizeof(fc::Job)) return cudaErrorInvalidValue;
  return fc::cuda::convert(*static_cast<const fc::Job*>(job), stream);
}
