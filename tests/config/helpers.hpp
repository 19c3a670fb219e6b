#pragma once

#include <gmock/gmock.h>

#include <string>

#include "config/config.hpp"

namespace fc::test {

inline Config parsed(const std::string& text) { return parse_config(text, "/etc/fc/a.yaml"); }

template <class Action>
std::string error_from(const Action& action) {
  try {
    action();
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "accepted";
}

inline std::string error_in(const std::string& text) {
  return error_from([&] { parse_config(text, "a.yaml"); });
}

// A file whose line 3 is the first of `keys`.
inline std::string camera_with(const std::vector<std::string>& keys) {
  std::string text = "cameras:\n  front:\n";
  for (const std::string& key : keys) text += "    " + key + "\n";
  return text;
}

// `place` is "LINE: KEY".
inline testing::Matcher<std::string> says(const std::string& place, const std::string& words) {
  return testing::AllOf(testing::StartsWith("a.yaml:" + place), testing::HasSubstr(words),
                        testing::HasSubstr("; "));
}

}  // namespace fc::test
