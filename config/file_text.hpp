// From a file, however an editor saved it, to text that the YAML parser reads correctly. Throws Fault.
#pragma once

#include <string>

namespace fc::config {

// Stops reading once past the size limit, which clean_text() enforces.
std::string read_config_file(const std::string& path);

// UTF-8 with no byte-order mark and \n for a line's end. Lines keep their numbers.
std::string clean_text(const std::string& bytes);

}  // namespace fc::config
