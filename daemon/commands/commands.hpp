// What framecastd can be asked to do. Each returns the exit status, or throws.
#pragma once

#include <string>

#include "config/config.hpp"

namespace fc {

int run_daemon(const Config& config, const std::string& dir);
int run_check(const Config& config, const std::string& path);

}  // namespace fc
