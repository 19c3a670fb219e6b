// Skipping a test whose hardware is missing.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

namespace fc {
namespace test {

// FRAMECAST_REQUIRE=gpu,vivid names what this machine is meant to have.
inline bool required(const std::string& what) {
  const char* list = std::getenv("FRAMECAST_REQUIRE");
  return list != nullptr && ("," + std::string(list) + ",").find("," + what + ",") != std::string::npos;
}

}  // namespace test
}  // namespace fc

// Skips the test unless `present`, or fails it if FRAMECAST_REQUIRE names `what`.
#define FC_NEED(present, what)                                                       \
  do {                                                                               \
    if (present) break;                                                              \
    if (fc::test::required(what)) FAIL() << "required but missing here: " << (what); \
    GTEST_SKIP() << "missing here: " << (what);                                      \
  } while (false)
