// A Jetson's power mode and clocks, from files that any user can read.
#pragma once

#include "daemon/doctor/report.hpp"

namespace fc::doctor {

// Empty on any other machine. `root` holds etc/, proc/, sys/ and var/.
std::optional<Jetson> examine_jetson(const std::string& root, Findings& findings);

}  // namespace fc::doctor
