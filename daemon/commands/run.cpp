// framecastd with no subcommand: the process around the Service.
#include <malloc.h>
#include <pthread.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "core/text.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/service/background_log.hpp"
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
const Signals& catch_signals(std::initializer_list<int> numbers) {
  static const Signals* const signals = new Signals;  // never destroyed, since a signal may come during exit
  struct sigaction action {};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int signal) { (signal == SIGHUP ? signals->reload : signals->stop).set(); };
  for (const int signal : numbers) ::sigaction(signal, &action, nullptr);
  return *signals;
}

// These come of a closed log, of a log or a frame buffer past `ulimit -f`, and of logging from the background
// of a terminal. The call that caused one then fails or goes on.
void ignore_signals_of_writing() {
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGTTOU}) std::signal(signal, SIG_IGN);
}

[[noreturn]] void exit_at_once(int status) {
  drain_log();
  std::_Exit(status);
}

// Each thread would take 8 MiB of a cap on address space for its stack, and 64 MiB at its first malloc. So
// this comes before the first thread.
void make_threads_small() {
  constexpr size_t kStackBytes = size_t{2} << 20;
  ::mallopt(M_ARENA_MAX, 1);
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackBytes);
  ::pthread_setattr_default_np(&attributes);
  ::pthread_attr_destroy(&attributes);
}

void serve(const Config& config, const ConfigLoader& load, const std::string& dir,
           const GpuOpener& open_gpu) {
  const Signals& signals = catch_signals({SIGTERM, SIGINT});
  DirLock lock(dir);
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
    exit_at_once(1);  // every CUDA call of an orderly end would fail too
  }
  const bool stopped = service.stop(now_ns() + kShutdownPatience);
  if (!stopped) {
    spdlog::warn("a camera's driver does not return; exiting without it");
    exit_at_once(0);
  }
  spdlog::info("stopped");
}

}  // namespace

int run_daemon(const ConfigLoader& load, const std::string& dir, const GpuOpener& open_gpu) {
  catch_signals({SIGHUP});
  ignore_signals_of_writing();
  raise_descriptor_limit();
  const Config config = load();
  set_log_level(config.log_level);
  if (address_space_limit()) make_threads_small();
  log_in_background();
  try {
    serve(config, load, dir, open_gpu);
  } catch (const std::exception&) {
    if (!drain_log()) std::_Exit(1);
    throw;
  }
  if (!drain_log()) std::_Exit(0);
  return 0;
}

}  // namespace fc
