// framecastd doctor: what this machine can do, and what stands in its way.
#pragma once

#include "daemon/capture/v4l2/system.hpp"
#include "daemon/doctor/report.hpp"

namespace fc::doctor {

struct Options {
  Config config;            // those of its cameras that are devices are tried
  std::string config_path;  // empty if there is no file
  std::string dir;
  std::string root = "/";  // holds etc/, proc/, sys/ and var/
  std::vector<Load> loads = {{{1920, 1080}, 60}, {{1280, 720}, 60}, {{720, 576}, 25}};
  int64_t window_ns = 160 * kMillisecond;
};

// Whatever is wrong with the machine goes into the report's findings.
Report examine(const Options& options, const GpuOpener& open_gpu, VideoSystem& video);

}  // namespace fc::doctor
