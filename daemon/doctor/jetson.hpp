// A Jetson's power mode, clocks, services and device nodes, from files that any user can read.
#pragma once

#include "daemon/doctor/report.hpp"

namespace fc::doctor {

// Empty on any other machine. `root` holds etc/, proc/, sys/ and var/.
std::optional<Jetson> examine_jetson(const std::string& root, Findings& findings);

// The drivers of the device nodes that this process has open, as /proc/devices names them.
std::vector<std::string> open_drivers(const std::string& root);

}  // namespace fc::doctor
