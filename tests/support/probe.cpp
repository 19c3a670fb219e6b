// A subscriber that tests steer: one JSON command a line on standard input, one JSON reply a line on standard
// output, either {"result": VALUE} or {"error": CODE, "message": TEXT}. programs.py wraps each command.
#include <poll.h>
#include <unistd.h>

#include <fstream>
#include <future>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "core/time.hpp"
#include "tests/support/frame_checks.hpp"

namespace fc::test {
namespace {

using nlohmann::json;
using Seconds = std::chrono::duration<double>;

Seconds seconds_in(const json& command, const char* key) { return Seconds(command.at(key).get<double>()); }

json describe(const framecast::Frame& frame) {
  const framecast_frame_info& info = frame.info();
  json result;
  result["age_ns"] = now_ns() - info.timestamp_ns;
  result["epoch"] = info.epoch;
  result["sequence"] = info.sequence;
  result["skipped"] = info.skipped;
  result["driver_sequence"] = info.driver_sequence;
  result["format"] = std::string(frame.format());
  result["width"] = info.width;
  result["height"] = info.height;
  result["stride"] = frame.stride();
  result["sample"] = {frame.sample_type(), frame.sample_bits(), frame.sample_storage_bits()};
  result["matrix"] = info.matrix;
  result["range"] = info.range;
  result["matrix_origin"] = info.matrix_origin;
  result["range_origin"] = info.range_origin;
  result["field"] = info.field;
  result["fps_numerator"] = info.fps_numerator;
  result["fps_denominator"] = info.fps_denominator;
  result["timestamp_source"] = info.timestamp_source;
  result["timestamp_ns"] = info.timestamp_ns;
  result["realtime_ns"] = info.realtime_ns;
  result["dequeued_ns"] = info.dequeued_ns;
  result["published_ns"] = info.published_ns;
  result["size"] = info.size;
  result["pixel_aspect"] = info.pixel_aspect;
  result["to_camera"] = info.to_camera;
  for (size_t i = 0; i < frame.plane_count(); ++i) {
    const framecast_plane& plane = info.planes[i];
    result["planes"].push_back({plane.offset, plane.stride, plane.row_bytes, plane.rows});
  }
  if (frame.format() != "rgba") return result;
  // Three rows of either parity, so that a wrong stride shows as shear.
  for (const int y : {frame.height() / 8, frame.height() / 2 | 1, frame.height() * 7 / 8}) {
    result["bars"].push_back(bars_at(frame, std::min(y, frame.height() - 1)));
  }
  result["torn"] = is_torn(frame);
  return result;
}

class Probe {
 public:
  json run(const json& command) {
    static const std::map<std::string, json (Probe::*)(const json&)> kCommands = {
        {"subscribe", &Probe::subscribe}, {"close", &Probe::close},   {"next", &Probe::next},
        {"release", &Probe::release},     {"copy", &Probe::copy},     {"save", &Probe::save},
        {"take", &Probe::take},           {"state", &Probe::state},   {"interrupt", &Probe::interrupt},
        {"poll", &Probe::poll},           {"expect", &Probe::expect}, {"watch", &Probe::watch},
        {"follow", &Probe::follow},       {"fork", &Probe::fork},     {"publish", &Probe::publish}};
    return (this->*kCommands.at(command.at("do").get<std::string>()))(command);
  }

 private:
  static framecast::Options options_in(const json& command) {
    framecast::Options options;
    for (const auto& option : command.at("options").items()) {
      options.set(option.key(), option.value().get<std::string>());
    }
    return options;
  }

  json subscribe(const json& command) {
    subscriber_.emplace(command.at("stream").get<std::string>(), options_in(command));
    return nullptr;
  }

  // Every byte of plane p in frame n is 10 n + p.
  json publish(const json& command) {
    framecast::Publisher& publisher =
        publisher_.emplace(command.at("camera").get<std::string>(), options_in(command));
    for (int n = 0; n < command.at("count").get<int>(); ++n) {
      uint8_t* loan = publisher.loan();
      for (size_t p = 0; p < publisher.plane_count(); ++p) {
        const framecast_plane plane = publisher.plane(p);
        std::fill_n(loan + plane.offset, size_t{plane.stride} * plane.rows, 10 * n + p);
      }
      publisher.send();
    }
    return publisher.size();
  }

  json close(const json&) {
    subscriber_.reset();
    return nullptr;
  }

  json next(const json& command) {
    const auto frame = subscriber().next(seconds_in(command, "timeout"));
    return frame ? keep(*frame) : json();
  }

  json release(const json& command) {
    held(command).release();
    return nullptr;
  }

  json copy(const json& command) { return keep(held(command).copy()); }

  json save(const json& command) {
    const framecast::Frame& frame = held(command);
    std::string rows;
    for (int y = command.at("first_row").get<int>(); y < command.at("end_row").get<int>(); ++y) {
      rows += row_of(frame, y);
    }
    std::ofstream(command.at("path").get<std::string>(), std::ios::binary) << rows;
    return nullptr;
  }

  // Describes the next frames as fast as they come, and saves their planes end to end.
  json take(const json& command) {
    std::ofstream file(command.at("path").get<std::string>(), std::ios::binary);
    json frames = json::array();
    while (frames.size() < command.at("count").get<size_t>()) {
      const auto frame = subscriber().next(seconds_in(command, "timeout"));
      if (!frame) break;
      const std::string bytes = planes_of(*frame);
      file << bytes;
      frames.push_back(describe(*frame));
      frames.back()["saved_bytes"] = bytes.size();
    }
    return frames;
  }

  json state(const json&) {
    const framecast::State now = subscriber().state();
    return {{"name", now.name}, {"reason_code", now.reason_code}, {"reason", now.reason}};
  }

  // From another thread, so that it can land in a later command.
  json interrupt(const json& command) {
    interrupter_ =
        std::async(std::launch::async, [&target = subscriber(), delay = seconds_in(command, "after")] {
          std::this_thread::sleep_for(delay);
          target.interrupt();
        });
    return nullptr;
  }

  json poll(const json& command) { return readable(seconds_in(command, "timeout")); }

  json expect(const json& command) {
    std::ostringstream bytes;
    bytes << std::ifstream(command.at("path").get<std::string>(), std::ios::binary).rdbuf();
    clip_ = bytes.str();
    return nullptr;
  }

  // Takes frames one by one, and checks each against the expected clip or else as a pattern.
  json watch(const json& command) {
    const Seconds timeout = seconds_in(command, "timeout");
    const auto count = command.at("count").get<uint64_t>();
    uint64_t frames = 0, wrong = 0, skipped = 0, miscounted = 0, dropped = 0;
    framecast_frame_info last{};
    for (; frames < count; ++frames) {
      const auto frame = command.at("by_fd").get<bool>() ? next_by_fd(timeout) : subscriber().next(timeout);
      if (!frame) break;
      wrong += clip_.empty() ? is_torn(*frame) : !matches(*frame, clip_);
      if (frame->epoch() == last.epoch) {
        skipped += frame->skipped();
        miscounted += frame->sequence() != last.sequence + 1 + frame->skipped();
        const uint64_t expected = last.driver_sequence + 1 + frame->skipped();
        dropped += std::max(frame->driver_sequence(), expected) - expected;
      }
      last = frame->info();
    }
    return {{"frames", frames},
            {"wrong", wrong},
            {"skipped", skipped},
            {"miscounted", miscounted},
            {"dropped", dropped}};
  }

  // Takes a pattern's frames until a line comes on standard input.
  json follow(const json& command) {
    uint64_t frames = 0, wrong = 0, skipped = 0, epoch = 0, driver_sequence = 0;
    pollfd input{STDIN_FILENO, POLLIN, 0};
    do {
      const framecast::Frame frame = subscriber().next(seconds_in(command, "timeout")).value();
      ++frames;
      wrong += is_torn(frame);
      skipped += frame.skipped();
      epoch = frame.epoch();
      driver_sequence = frame.driver_sequence();
    } while (::poll(&input, 1, 0) == 0);
    std::string line;
    std::getline(std::cin, line);
    return {{"frames", frames},
            {"wrong", wrong},
            {"skipped", skipped},
            {"epoch", epoch},
            {"driver_sequence", driver_sequence}};
  }

  // The child tries what it inherited, lets go of it all, saves what it saw, and lingers for the test to end
  // it.
  json fork(const json& command) {
    const pid_t child = ::fork();
    if (child != 0) return child;
    const auto code_of = [](const auto& call) {
      try {
        call();
        return FRAMECAST_OK;
      } catch (const framecast::Error& error) {
        return error.code();
      }
    };
    const json seen = {{"has_data", held(command).data() != nullptr},
                       {"fd", subscriber().fd()},
                       {"copy", code_of([&] { held(command).copy(); })},
                       {"next", code_of([&] { subscriber().next(Seconds(0)); })}};
    frames_.clear();
    subscriber_.reset();
    std::ofstream(command.at("path").get<std::string>()) << seen << "\n";
    std::this_thread::sleep_for(seconds_in(command, "linger"));
    ::_exit(0);
  }

  // As an event loop would: one look each time that the descriptor is readable.
  std::optional<framecast::Frame> next_by_fd(Seconds timeout) {
    while (readable(timeout)) {
      if (auto frame = subscriber().next(Seconds(0))) return frame;
    }
    return std::nullopt;
  }

  bool readable(Seconds timeout) {
    pollfd entry{subscriber().fd(), POLLIN, 0};
    return ::poll(&entry, 1, static_cast<int>(timeout.count() * 1000)) > 0;
  }

  json keep(const framecast::Frame& frame) {
    json result = describe(frame);
    result["id"] = frames_.size();
    frames_.push_back(frame);
    return result;
  }

  framecast::Frame& held(const json& command) { return frames_.at(command.at("id").get<size_t>()); }

  framecast::Subscriber& subscriber() {
    if (!subscriber_) throw std::logic_error("not subscribed");
    return *subscriber_;
  }

  std::optional<framecast::Publisher> publisher_;
  std::optional<framecast::Subscriber> subscriber_;
  std::future<void> interrupter_;
  std::vector<framecast::Frame> frames_;
  std::string clip_;
};

}  // namespace
}  // namespace fc::test

int main() try {
  fc::test::Probe probe;
  for (std::string line; std::getline(std::cin, line);) {
    nlohmann::json reply;
    try {
      reply["result"] = probe.run(nlohmann::json::parse(line));
    } catch (const framecast::Error& error) {
      reply["error"] = static_cast<int>(error.code());
      reply["message"] = error.what();
    }
    std::cout << reply << std::endl;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "probe: " << error.what() << "\n";
  return 1;
}
