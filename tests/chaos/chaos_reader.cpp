// chaos_reader STREAM HABIT SEED: a subscriber that checks every frame, and has one of these habits.
//   healthy   ordered and prompt        latest    prompt
//   slow      sleeps with frames held   hoarder   never releases
//   forker    forks with frames held    scribbler writes nonsense on its lease page
// It prints a line for each epoch and size that it meets, and exits 1 at the first broken promise.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <deque>
#include <framecast/framecast.hpp>
#include <fstream>
#include <random>
#include <thread>

#include "tests/chaos/contract.hpp"

namespace fc::test {
namespace {

using namespace std::chrono_literals;

constexpr int kChaosBacklog = 8;

void demand(bool kept, const char* promise, const framecast::Frame& frame) {
  if (kept) return;
  std::fprintf(stderr, "BROKEN: %s, at sequence %llu\n", promise,
               static_cast<unsigned long long>(frame.sequence()));
  std::_Exit(1);
}

void check_pixels(const framecast::Frame& frame) {
  const uint8_t luma = chaos_luma(frame.driver_sequence());
  for (int y = 0; y < frame.height(); ++y) {
    const uint8_t* row = frame.data() + y * frame.stride();
    demand(row[0] == luma && row[4 * (frame.width() / 2 - 1)] == luma, "torn frame", frame);
  }
}

void check_order(const framecast_frame_info& last, const framecast::Frame& frame, bool ordered) {
  if (frame.epoch() != last.epoch) return;
  demand(frame.sequence() == last.sequence + frame.skipped() + 1, "miscounted gap", frame);
  // Only its own delay may cost an ordered reader a frame: enough for a whole backlog to be published.
  const int64_t away_ns = std::chrono::steady_clock::now().time_since_epoch() / 1ns - last.published_ns;
  demand(!ordered || frame.skipped() == 0 || away_ns >= (kChaosBacklog - 2) * kChaosPeriodNs, "lost frame",
         frame);
}

void scribble(std::mt19937& random) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("framecast-leases") == std::string::npos) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* words = reinterpret_cast<std::atomic<uint32_t>*>(std::stoull(line, nullptr, 16));
    for (int i = 0; i < 1024; ++i) words[i] = random() % 2 ? random() % 40 : random();
  }
}

// The child lets go of all that it has inherited, which must not touch the parent's leases.
void fork_and_release(std::deque<framecast::Frame>& held) {
  const pid_t child = ::fork();
  if (child == 0) {
    for (const framecast::Frame& frame : held)
      demand(frame.data() == nullptr, "inherited frame is not void", frame);
    held.clear();
    std::_Exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  demand(status == 0, "child failed", held.back());
}

[[noreturn]] void read_for_ever(const std::string& stream, const std::string& habit, unsigned seed) {
  std::mt19937 random(seed);
  const bool ordered = habit == "healthy" || (habit != "latest" && random() % 2 == 0);
  const size_t hold = 2 + random() % 4;
  framecast::Options options{{"wait", "true"}, {"hold", std::to_string(hold)}};
  if (ordered) options.set("mode", "ordered").set("backlog", std::to_string(kChaosBacklog));
  framecast::Subscriber subscriber(stream, options);

  std::deque<framecast::Frame> held;
  for (framecast_frame_info last{};;) {
    if (held.size() == hold && habit == "hoarder") {
      std::this_thread::sleep_for(20ms);
    } else if (std::optional<framecast::Frame> frame = subscriber.next(100ms)) {
      check_order(last, *frame, ordered);
      if (frame->epoch() != last.epoch || frame->info().width != last.width) {
        std::printf("%llu %d\n", static_cast<unsigned long long>(frame->epoch()), frame->width());
        std::fflush(stdout);
      }
      last = frame->info();
      held.push_back(std::move(*frame));
      if (habit == "slow") std::this_thread::sleep_for(random() % 300 * 1ms);
      if (habit == "forker" && random() % 20 == 0) fork_and_release(held);
    }
    if (habit == "scribbler") {
      held.clear();  // it has given up its own protection
      scribble(random);
    }
    for (const framecast::Frame& frame : held) check_pixels(frame);
    if (held.size() == hold && habit != "hoarder") held.erase(held.begin() + random() % hold);
  }
}

}  // namespace
}  // namespace fc::test

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  fc::test::read_for_ever(argv[1], argv[2], std::stoul(argv[3]));
}
