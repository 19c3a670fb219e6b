// framecastd doctor: examines this machine and prints the report.
#include "daemon/doctor/doctor.hpp"

#include <cstdio>

#include "daemon/commands/commands.hpp"

namespace fc {

int run_doctor(const Config& config, const std::string& path, const std::string& dir, bool json) {
  const doctor::Report report = doctor::examine({config, path, dir}, open_cuda_gpu, linux_video());
  const std::string text = json ? doctor::to_json(report) : doctor::to_text(report);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw_errno("cannot write the report");
  return report.findings.problems.empty() ? 0 : 1;
}

}  // namespace fc
