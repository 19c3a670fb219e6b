// Clocks and frame rates. Every time is a count of nanoseconds.
#pragma once

#include <cstdint>
#include <ctime>

namespace fc {

constexpr int64_t kMillisecond = 1000000;
constexpr int64_t kSecond = 1000 * kMillisecond;
constexpr int64_t kNever = INT64_MAX;

inline int64_t now_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

inline timespec to_timespec(int64_t ns) { return {ns / kSecond, ns % kSecond}; }

// Frames a second, as a fraction with both parts positive.
struct Rate {
  uint32_t frames = 1, seconds = 1;

  double fps() const { return static_cast<double>(frames) / seconds; }
  int64_t period_ns() const { return kSecond * seconds / frames; }

  // The rate as a grid on the clock: tick 0 is at time 0, and no rounding accumulates.
  int64_t tick_at(int64_t ns) const {
    return static_cast<int64_t>(__int128{ns} * frames / (__int128{kSecond} * seconds));
  }
  int64_t time_of(int64_t tick) const {
    return static_cast<int64_t>((__int128{tick} * kSecond * seconds + frames - 1) / frames);
  }
};

inline bool operator==(Rate a, Rate b) {
  return uint64_t{a.frames} * b.seconds == uint64_t{b.frames} * a.seconds;
}

}  // namespace fc
