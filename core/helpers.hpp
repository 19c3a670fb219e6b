// The programs and modules that use GStreamer, so that the daemon and the command line need not link it.
#pragma once

#include <string>

namespace fc {

// Its path, going by that of the running program. It is there only if GStreamer was found at the build.
std::string helper_path(const char* name);

constexpr const char* kHelpersRemedy =
    "install gstreamer1.0-framecast, or build framecast after `scripts/setup.sh gstreamer`";

}  // namespace fc
