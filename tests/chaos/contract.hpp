// What faulty_daemon promises its readers.
#pragma once

#include <cstdint>

namespace fc::test {

// No camera is faster.
constexpr int64_t kChaosPeriodNs = 10000000;

// In full range, so this is the red, green and blue of every pixel in the left half of a good frame.
constexpr uint8_t chaos_luma(uint64_t driver_sequence) { return static_cast<uint8_t>(driver_sequence % 251); }

}  // namespace fc::test
