// The compressions of MCAP's chunks.
#pragma once

#include <optional>

#include "recording/bytes.hpp"

namespace fc::recording {

enum class Compression : uint8_t { kNone, kLz4, kZstd };

// As a chunk names it. That is empty for kNone.
std::string_view name_of(Compression compression);
std::optional<Compression> compression_named(std::string_view name);

// At the quickest level, since frames keep coming. The result lies at the start of `space`.
std::string_view compress(Compression compression, std::string_view plain, std::string& space);

// Throws Damage unless `stored` inflates to exactly `bytes`. It writes no more than that.
void inflate(Compression compression, std::string_view stored, char* plain, size_t bytes);

uint32_t crc32_of(std::string_view bytes);

}  // namespace fc::recording
