#include "daemon/service/log.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fc {
namespace {

class JournalSink final : public spdlog::sinks::base_sink<std::mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    constexpr int kPriorities[] = {7, 7, 6, 4, 3, 2, 7};  // by spdlog's level
    std::fprintf(stderr, "<%d>%.*s\n", kPriorities[message.level], static_cast<int>(message.payload.size()),
                 message.payload.data());
  }
  void flush_() override {}
};

// A child of a service inherits the variable even when its output goes elsewhere.
bool logs_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream && ::fstat(STDERR_FILENO, &status) == 0 &&
         std::to_string(status.st_dev) + ":" + std::to_string(status.st_ino) == stream;
}

}  // namespace

void open_log() {
  if (logs_to_journal()) {
    spdlog::set_default_logger(
        std::make_shared<spdlog::logger>("framecastd", std::make_shared<JournalSink>()));
    return;
  }
  spdlog::set_default_logger(spdlog::stderr_color_mt("framecastd"));
  spdlog::set_pattern("%Y-%m-%d %H:%M:%S.%e %^%l%$: %v");
}

void set_log_level(LogLevel level) {
  constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::trace, spdlog::level::debug,
                                                   spdlog::level::info, spdlog::level::warn,
                                                   spdlog::level::err};
  spdlog::set_level(kLevels[static_cast<int>(level)]);
}

const char* error_prefix() { return logs_to_journal() ? "<3>" : "framecastd: "; }

}  // namespace fc
