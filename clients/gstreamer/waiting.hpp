// Calls to the daemon that a flush can end.
#pragma once

#include <glib.h>

#include <atomic>
#include <cmath>
#include <framecast/framecast.hpp>
#include <future>
#include <thread>

namespace fc::gst {

struct Flushing {};  // thrown out of such a call

constexpr std::chrono::milliseconds kGlance(50);

// The property `wait`, in seconds.
inline double parse_wait(const std::string& text) {
  if (text.empty() || g_ascii_strcasecmp(text.c_str(), "false") == 0) return 0;
  if (g_ascii_strcasecmp(text.c_str(), "true") == 0) return INFINITY;
  char* end = nullptr;
  const double seconds = g_ascii_strtod(text.c_str(), &end);
  if (*end == '\0' && seconds >= 0) return seconds;
  throw framecast::Error(FRAMECAST_ERROR_INVALID,
                         "the property wait is not true, false or a number of seconds");
}

// The library cannot interrupt a question to a daemon that hangs. So it is asked on a thread that can be left
// to time out by itself, and `call` owns all that it uses.
template <class Call>
auto await(Call call, const std::atomic<bool>& flushing) {
  std::packaged_task<decltype(call())()> task(std::move(call));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(kGlance) != std::future_status::ready) {
    if (flushing) throw Flushing();
  }
  return result.get();
}

// The same, again and again for `wait_s` while there is no daemon.
template <class Call>
auto await_daemon(const Call& call, double wait_s, const std::atomic<bool>& flushing) {
  const auto start = std::chrono::steady_clock::now();
  while (!flushing) {
    try {
      return await(call, flushing);
    } catch (const framecast::Error& error) {
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      if (error.code() != FRAMECAST_ERROR_NO_DAEMON || waited.count() >= wait_s) throw;
    }
    std::this_thread::sleep_for(kGlance);
  }
  throw Flushing();
}

}  // namespace fc::gst
