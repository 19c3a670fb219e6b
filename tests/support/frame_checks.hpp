// What the probe reads from the pixels of an RGBA frame.
#pragma once

#include <array>
#include <cstdint>
#include <framecast/framecast.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace fc::test {

using Rgba = std::array<int, 4>;

// The pixel at the middle of each of eight equal bars, on row `y`.
std::vector<Rgba> bars_at(const framecast::Frame& frame, int y);

// The counter that a pattern draws on its top and bottom rows, as it reads on row `y`.
uint32_t counter_at(const framecast::Frame& frame, int y);

// Whether either of a pattern's counters differs from the frame's driver_sequence.
bool is_torn(const framecast::Frame& frame);

// Row `y`, without padding.
std::string_view row_of(const framecast::Frame& frame, int y);

// Every plane of a frame in any format, without padding.
std::string planes_of(const framecast::Frame& frame);

// Whether the frame equals number (driver_sequence mod count) of the unpadded frames in `clip`.
bool matches(const framecast::Frame& frame, std::string_view clip);

}  // namespace fc::test
