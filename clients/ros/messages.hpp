// What framecast-ros says to people.
#pragma once

#include <cstdio>
#include <stdexcept>

#include "core/text.hpp"

namespace fc::ros {

// A mistake in a flag or a variable: exit status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void say(const std::string& message) {
  std::fprintf(stderr, "framecast-ros: %s\n", printable(message).c_str());
}

}  // namespace fc::ros
