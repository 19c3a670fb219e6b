// Opening the file that a camera plays.
#pragma once

#include "core/posix.hpp"

namespace fc {

// It does not wait for the writer of a pipe. Throws SourceDown.
UniqueFd open_regular_file(const std::string& path);

}  // namespace fc
