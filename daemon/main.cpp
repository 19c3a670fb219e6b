// framecastd's command line, log and exit status.
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>

#include "core/text.hpp"
#include "daemon/commands/commands.hpp"
#include "daemon/memory/budget.hpp"

namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

void set_log_level(fc::LogLevel level) {
  constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::trace, spdlog::level::debug,
                                                   spdlog::level::info, spdlog::level::warn,
                                                   spdlog::level::err};
  spdlog::set_level(kLevels[static_cast<int>(level)]);
}

int report(const std::exception& error, int status) {
  std::fprintf(stderr, "framecastd: %s\n", fc::printable(error.what()).c_str());
  return status;
}

int run_command(int argc, char** argv) {
  std::string path = "/etc/framecast/framecast.yaml";
  std::string dir;
  CLI::App app("Captures cameras, converts each frame once, and lends it to subscribers.", "framecastd");
  app.set_version_flag("--version", "framecastd " FRAMECAST_VERSION);
  app.add_option("-c,--config", path, "The configuration")->type_name("FILE")->capture_default_str();
  app.add_option("--dir", dir,
                 "The folder for the sockets (default: FRAMECAST_DIR, or one private to this user)")
      ->type_name("DIR");
  app.fallthrough()->require_subcommand(0, 1);
  const CLI::App* check =
      app.add_subcommand("check", "Check the configuration given with -c, opening no device");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }

  spdlog::set_default_logger(spdlog::stderr_color_mt("framecastd"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$: %v");
  const fc::Config config = fc::load_config(path);
  set_log_level(config.log_level);
  return check->parsed() ? fc::run_check(config, path) : fc::run_daemon(config, dir);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run_command(argc, argv);
  } catch (const fc::ConfigError& error) {
    return report(error, kExitUsage);
  } catch (const fc::OverBudget& error) {
    // Memory that is short now may be free at the next start; the limit will be the same.
    return report(error, error.by_limit ? kExitUsage : kExitFailure);
  } catch (const std::exception& error) {
    return report(error, kExitFailure);
  }
}
