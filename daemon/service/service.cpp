#include "daemon/service/service.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/memory/machine.hpp"
#include "ipc/server/headroom.hpp"

namespace fc {
namespace {

constexpr int64_t kSettlingPeriod = 20 * kMillisecond;

// Comes before the first thread.
MemoryBudget plan_for_memory(const Config& config) {
  // Each thread's first malloc would take 64 MiB of the cap.
  if (address_space_limit()) ::mallopt(M_ARENA_MAX, 1);
  return {memory_limit_of(config), [] { return std::min(machine_memory().free, address_space_to_spare()); }};
}

}  // namespace

Service::Service(const Config& config, const DirLock& lock, MemoryPlan plan, VideoSystem& video,
                 ConfigLoader load)
    : plan_(std::move(plan)),
      budget_(plan_for_memory(config)),
      publisher_(lock.dir()),
      context_{plan_, budget_, publisher_, video, poison_},
      fleet_(context_, config),
      live_control_(
          fleet_, load ? std::move(load) : [config] { return config; },
          [this](uint64_t peer, Reply reply) { control_.reply(peer, std::move(reply)); }),
      requests_(context_, fleet_, worker_, live_control_,
                [this](uint64_t peer, Reply reply) { control_.reply(peer, std::move(reply)); }),
      control_(lock.dir(), requests_) {
  fleet_.tend();
}

bool Service::stop(int64_t deadline_ns) {
  const bool stopped = fleet_.stop(deadline_ns);
  return stopped && live_control_.reader().stop(deadline_ns) && live_control_.errands().stop(deadline_ns) &&
         worker_.stop(deadline_ns);
}

// A buffer that a ring has outgrown is freed once its last lease ends, and no one announces that.
void Service::sweep() {
  try {
    fleet_.tend();
    short_of_threads_ = false;
  } catch (const std::system_error& error) {
    if (!std::exchange(short_of_threads_, true))
      spdlog::error("a camera waits for a thread: {}; raise TasksMax, ulimit -u or ulimit -v", error.what());
  }
  for (const uint64_t peer : requests_.stranded()) control_.close(peer);
  if (worker_.waiting() != 0) return;
  worker_.post([cameras = fleet_.cameras()] {
    for (const auto& camera : cameras) camera->outputs().sweep();
    return Worker::Completion();
  });
}

bool Service::run(int stop_fd, const Supervision& supervision) {
  Worker& errands = live_control_.errands();
  Worker& reader = live_control_.reader();
  const auto period = [&] { return fleet_.settling() ? kSettlingPeriod : kReportPeriod; };
  for (int64_t last_sweep = now_ns(); !poison_.is_set();) {
    pollfd fds[] = {{stop_fd, POLLIN, 0},
                    {publisher_.fd(), POLLIN, 0},
                    {worker_.fd(), POLLIN, 0},
                    {control_.fd(), POLLIN, 0},
                    {errands.fd(), POLLIN, 0},
                    {reader.fd(), POLLIN, 0},
                    {supervision.reload ? supervision.reload->fd() : -1, POLLIN, 0},
                    {poison_.fd(), POLLIN, 0}};
    poll_until(fds, std::size(fds), last_sweep + period());
    if (fds[0].revents != 0) return true;
    if (fds[1].revents != 0) publisher_.serve();
    if (fds[2].revents != 0) worker_.complete();
    if (fds[1].revents != 0 || fds[2].revents != 0) fleet_.follow_demand();
    if (fds[3].revents != 0) control_.serve();
    if (fds[4].revents != 0) errands.complete();
    if (fds[5].revents != 0) reader.complete();
    if (fds[6].revents != 0 && supervision.reload->clear()) live_control_.reload_unasked();
    if (now_ns() < last_sweep + period()) continue;
    sweep();
    if (supervision.report) supervision.report(fleet_);
    last_sweep = now_ns();
  }
  return false;
}

}  // namespace fc
