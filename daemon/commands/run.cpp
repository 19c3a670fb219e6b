// framecastd with no subcommand: the process around the Service.
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>

#include "core/text.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/service/log.hpp"
#include "daemon/service/notifier.hpp"
#include "daemon/service/service.hpp"
#include "kernels/cpu/convert.hpp"

namespace fc {
namespace {

// Tegra's STREAMOFF can block for 2.5 s.
constexpr int64_t kShutdownPatience = 3 * kSecond;

struct Signals {
  Event stop, reload;
};

// A handler, and not a mask with signalfd: a preloaded library may have started threads that mask nothing.
const Signals& catch_signals() {
  static const Signals* const signals = new Signals;  // never destroyed, since a signal may come during exit
  struct sigaction action {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int signal) { (signal == SIGHUP ? signals->reload : signals->stop).set(); };
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) ::sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return *signals;
}

// Every slot of every ring is a descriptor.
void raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int run_daemon(const ConfigLoader& load, const std::string& dir, const GpuOpener& open_gpu) {
  const Config config = load();
  set_log_level(config.log_level);
  const Signals& signals = catch_signals();
  raise_descriptor_limit();
  const DirLock lock(dir);
  const MemoryPlan plan = choose_plan(config, open_gpu);
  if (plan.gpu) {
    spdlog::info("converting on {} with the memory plan {}: {}", plan.gpu->info().name, plan.name(),
                 plan.reason);
  } else {
    spdlog::info("converting on the CPU ({}): {}", cpu::name_of(cpu::best_isa()), plan.reason);
  }
  Service service(config, lock, plan, linux_video(), load);
  spdlog::info("framecastd " FRAMECAST_VERSION " is serving in {}", printable(lock.dir()));
  Notifier notifier;
  Notifier::ready();

  const bool healthy =
      service.run(signals.stop.fd(), {&signals.reload, [&](const Fleet& fleet) { notifier.report(fleet); }});
  Notifier::stopping();
  if (!healthy) {
    spdlog::critical("the CUDA context is lost, and only a new process can get another; exiting");
    service.stop(now_ns() + kShutdownPatience);
    std::_Exit(1);  // every CUDA call of an orderly end would fail too
  }
  const bool stopped = service.stop(now_ns() + kShutdownPatience);
  if (!stopped) {
    spdlog::warn("a camera's driver does not return; exiting without it");
    std::_Exit(0);
  }
  spdlog::info("stopped");
  return 0;
}

}  // namespace fc
