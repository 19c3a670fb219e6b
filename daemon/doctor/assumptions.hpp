// Sets what framecast assumes of Jetsons and of camera drivers against a report's findings.
// docs/reference/jetson.md says where each assumption comes from.
#pragma once

#include "daemon/doctor/report.hpp"

namespace fc::doctor {

// Those that apply to this machine and to its cameras.
std::vector<Assumption> judge_assumptions(const Report& report);

}  // namespace fc::doctor
