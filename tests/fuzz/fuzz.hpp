// What the fuzzers share. Any exception that leaves one is a finding.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/posix.hpp"

namespace fc::fuzz {

// Each fuzzer defines this.
void run(std::string_view input);

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

inline void require_printable(std::string_view message) {
  const auto control = [](unsigned char byte) { return byte < ' ' || byte == 0x7f; };
  require(!message.empty() && std::none_of(message.begin(), message.end(), control),
          "a refusal is one printable line");
}

// Removes the text before `separator`, and the separator, from `input`.
inline std::string_view take_until(std::string_view& input, char separator) {
  const std::string_view part = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(input.size(), part.size() + 1));
  return part;
}

// 0 once the input has run out.
inline uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

// A socket folder of this process's own.
struct Folder {
  Folder() {
    if (!::mkdtemp(path.data())) throw_errno("mkdtemp");
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = "/tmp/fc-fuzz-XXXXXX";
};

}  // namespace fc::fuzz

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): a fuzzer is one source file
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fc::fuzz::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
