#include "daemon/convert/gpu_wait.hpp"

#include <thread>

#include "core/spin.hpp"

namespace fc {

void GpuWait::synchronize(const Gpu::Stream& stream) {
  const int64_t start_ns = now_ns();
  if (last_wait_ns_ < Traffic::kShortWait) watch(stream, start_ns);
  gpu_.synchronize(stream);
  last_wait_ns_ = now_ns() - start_ns;
}

// It spins if the ration allows. Otherwise it sleeps in short naps, which take less CPU than the interrupt
// and the driver's thread behind a blocking wait.
void GpuWait::watch(const Gpu::Stream& stream, int64_t start_ns) {
  constexpr int64_t kNap = 50 * kMillisecond / 1000;
  Traffic& traffic = gpu_.traffic();
  const int64_t deadline_ns = start_ns + Traffic::kShortWait;
  const auto finished = [&] { return gpu_.finished(stream); };
  if (may_spin_ && traffic.may_spin(start_ns)) {
    spin_until(deadline_ns, finished);
    traffic.spun(start_ns, now_ns());
    return;
  }
  for (int64_t nap_ns = last_wait_ns_ / 2; !finished() && now_ns() < deadline_ns; nap_ns = kNap)
    std::this_thread::sleep_for(std::chrono::nanoseconds(nap_ns));
}

}  // namespace fc
