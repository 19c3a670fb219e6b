// The daemon's status in Prometheus's format.
#pragma once

#include <string>

#include "status.hpp"

namespace fc::web {

// In Prometheus's text format, version 0.0.4. The names and labels are public:
// docs/reference/web.md lists them.
std::string metrics_text(const Status& status);

}  // namespace fc::web
