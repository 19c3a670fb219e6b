// What the daemon tells systemd. Without systemd it does nothing.
#pragma once

#include "daemon/camera/fleet.hpp"

namespace fc {

class Notifier {
 public:
  Notifier();

  static void ready();
  static void stopping();
  // Updates the status line, and feeds the watchdog unless a camera's thread is stuck. Only the main loop
  // calls this, so a hang there starves the watchdog too.
  void report(const Fleet& fleet);

 private:
  int64_t feed_period_ns_ = kNever;
  int64_t fed_ns_ = 0;
  std::string status_;
};

}  // namespace fc
