#include "core/helpers.hpp"

#include <filesystem>

namespace fc {

std::string helper_path(const char* name) {
  const std::filesystem::path programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return (programs / FRAMECAST_BIN_TO_HELPERS / name).lexically_normal();
}

}  // namespace fc
