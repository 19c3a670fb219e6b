#include "daemon/service/background_log.hpp"

#include <pthread.h>
#include <spdlog/details/log_msg_buffer.h>
#include <spdlog/sinks/sink.h>
#include <spdlog/spdlog.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "core/priority_mutex.hpp"

namespace fc {
namespace {

// spdlog's own asynchronous logger counts no loss where it happened, and waits for its thread at the exit.
class BackgroundSink final : public spdlog::sinks::sink {
 public:
  explicit BackgroundSink(spdlog::sink_ptr writer) : writer_(std::move(writer)) {}

  void log(const spdlog::details::log_msg& message) override {
    constexpr size_t kMostWaitingLines = 1024;
    const std::lock_guard lock(mutex_);
    if (lines_.size() < kMostWaitingLines) {
      lines_.push_back({spdlog::details::log_msg_buffer(message)});
      changed_.notify_all();
    } else {
      ++lines_.back().lost_after;
    }
  }
  void flush() override {}
  void set_pattern(const std::string& pattern) override { writer_->set_pattern(pattern); }
  void set_formatter(std::unique_ptr<spdlog::formatter> formatter) override {
    writer_->set_formatter(std::move(formatter));
  }

  [[noreturn]] void write_for_ever() {
    ::pthread_setname_np(::pthread_self(), "log");
    std::unique_lock<std::mutex> lock(mutex_);
    for (;;) {
      changed_.wait(lock, [this] { return !lines_.empty(); });
      const Line& line = lines_.front();  // it stays in place, and log() changes only the last of many
      lock.unlock();
      write(line);
      lock.lock();
      lines_.pop_front();
      changed_.notify_all();
    }
  }

  bool drain() {
    constexpr std::chrono::milliseconds kPatience{500};
    std::unique_lock<std::mutex> lock(mutex_);
    return changed_.wait_for(lock, kPatience, [this] { return lines_.empty(); });
  }

 private:
  struct Line {
    spdlog::details::log_msg_buffer message;
    size_t lost_after = 0;
  };

  void write(const Line& line) const try {
    writer_->log(line.message);
    if (line.lost_after == 0) return;
    const std::string text =
        std::to_string(line.lost_after) + " lines are lost here, because nothing read the log";
    writer_->log({line.message.logger_name, spdlog::level::warn, text});
  } catch (const std::exception&) {
    // There is no memory for the line, and nowhere to say so.
  }

  const spdlog::sink_ptr writer_;
  PriorityMutex mutex_;
  std::condition_variable changed_;
  std::deque<Line> lines_;  // the first may be being written
};

// Its thread keeps it alive to the end.
BackgroundSink* background_sink = nullptr;

}  // namespace

void log_in_background() {
  spdlog::sink_ptr& sink = spdlog::default_logger_raw()->sinks().front();
  const auto background = std::make_shared<BackgroundSink>(sink);
  std::thread([background] { background->write_for_ever(); }).detach();
  sink = background;
  background_sink = background.get();
}

bool drain_log() { return !background_sink || background_sink->drain(); }

}  // namespace fc
