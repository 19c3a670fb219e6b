#include "daemon/service.hpp"

#include <malloc.h>

#include <algorithm>

#include "daemon/memory/machine.hpp"
#include "ipc/server/headroom.hpp"

namespace fc {
namespace {

constexpr int64_t kSweepPeriod = 500 * kMillisecond;

// Comes before the first thread. A cap on address space counts as the machine's memory, as a cgroup's does.
MemoryBudget plan_for_memory(const Config& config) {
  size_t limit = default_memory_limit();
  if (const std::optional<size_t> cap = address_space_limit()) {
    limit = std::min(limit, *cap / 4);
    ::mallopt(M_ARENA_MAX, 1);  // or each thread's first malloc would take 64 MiB of the cap
  }
  return {config.memory_limit.value_or(limit),
          [] { return std::min(machine_memory().free, address_space_to_spare()); }};
}

}  // namespace

Service::Service(const Config& config, const DirLock& lock, MemoryPlan plan, VideoSystem& video)
    : plan_(std::move(plan)),
      budget_(plan_for_memory(config)),
      publisher_(lock.dir()),
      context_{plan_, budget_, publisher_, video, poison_},
      requests_(context_, cameras_, worker_,
                [this](uint64_t peer, Reply reply) { control_.reply(peer, std::move(reply)); }),
      control_(lock.dir(), requests_) {
  check_budget(config, plan_, budget_);
  for (const CameraConfig& camera : config.cameras)
    cameras_.push_back(std::make_unique<Camera>(context_, camera));
  for (const auto& camera : cameras_) camera->start();
}

Service::~Service() { stop_cameras(0); }

bool Service::stop_cameras(int64_t deadline_ns) {
  for (const auto& camera : cameras_) camera->request_stop();
  return std::all_of(cameras_.begin(), cameras_.end(),
                     [&](const auto& camera) { return camera->wait_until_stopped(deadline_ns); });
}

// A buffer that a ring has outgrown is freed once its last lease ends, and no one announces that.
void Service::sweep() {
  for (const uint64_t peer : requests_.stranded()) control_.close(peer);
  if (!worker_.idle()) return;
  for (const auto& camera : cameras_) {
    worker_.post([&outputs = camera->outputs()] {
      outputs.sweep();
      return Worker::Completion();
    });
  }
}

bool Service::run(int stop_fd) {
  for (int64_t next_sweep = now_ns() + kSweepPeriod; !poison_.is_set();) {
    pollfd fds[] = {{stop_fd, POLLIN, 0},
                    {publisher_.fd(), POLLIN, 0},
                    {worker_.fd(), POLLIN, 0},
                    {control_.fd(), POLLIN, 0},
                    {poison_.fd(), POLLIN, 0}};
    poll_until(fds, std::size(fds), next_sweep);
    if (fds[0].revents != 0) return true;
    if (fds[1].revents != 0) publisher_.serve();
    if (fds[2].revents != 0) worker_.complete();
    if (fds[3].revents != 0) control_.serve();
    if (now_ns() < next_sweep) continue;
    sweep();
    next_sweep = now_ns() + kSweepPeriod;
  }
  return false;
}

}  // namespace fc
