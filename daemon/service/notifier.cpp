#include "daemon/service/notifier.hpp"

#include <systemd/sd-daemon.h>

namespace fc {

Notifier::Notifier() {
  uint64_t timeout_us = 0;
  if (sd_watchdog_enabled(0, &timeout_us) > 0) feed_period_ns_ = static_cast<int64_t>(timeout_us) * 1000 / 4;
}

void Notifier::ready() { sd_notify(0, "READY=1"); }
void Notifier::stopping() { sd_notify(0, "STOPPING=1\nSTATUS="); }

void Notifier::report(const Fleet& fleet) {
  if (std::string status = fleet.summary(); status != status_) {
    status_ = std::move(status);
    sd_notify(0, ("STATUS=" + status_).c_str());
  }
  if (now_ns() - fed_ns_ < feed_period_ns_ || fleet.any_stuck()) return;
  sd_notify(0, "WATCHDOG=1");
  fed_ns_ = now_ns();
}

}  // namespace fc
