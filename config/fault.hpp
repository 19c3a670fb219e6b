// An error at a place in the configuration, before the file's name is put to it.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

#include "core/limits.hpp"
#include "core/text.hpp"

namespace fc::config {

struct Place {
  int line = 0;     // from 1; 0 if the fault is the whole file's, or there is no file
  std::string key;  // printable, such as cameras.front.fps; empty outside any key

  Place child(int child_line, const std::string& name) const {
    // A slip in the YAML can turn a URL, or the end of its password, into a key.
    const size_t scheme_end = name.find("://");
    const bool ends_a_login = scheme_end == std::string::npos && name.find('@') != std::string::npos;
    const size_t secret_from = ends_a_login ? 0 : scheme_end;
    const size_t length = std::min<size_t>(kMaxNameLength, secret_from);
    const std::string shown = printable(name.substr(0, length)) + (name.size() > length ? "..." : "");
    return {child_line, key.empty() ? shown : key + "." + shown};
  }
};

// Its text is "KEY: what is wrong; the remedy".
struct Fault : std::runtime_error {
  Fault(const Place& place, const std::string& problem)
      : std::runtime_error(place.key.empty() ? problem : place.key + ": " + problem), line(place.line) {}

  int line;
};

}  // namespace fc::config
