#include "tests/support/frame_checks.hpp"

#include <algorithm>

namespace fc::test {
namespace {

Rgba pixel_at(const framecast::Frame& frame, int x, int y) {
  const uint8_t* pixel = frame.data() + y * frame.stride() + size_t{4} * x;
  return {pixel[0], pixel[1], pixel[2], pixel[3]};
}

int counter_bits(const framecast::Frame& frame) { return std::min(32, frame.width() / 2); }

}  // namespace

std::vector<Rgba> bars_at(const framecast::Frame& frame, int y) {
  std::vector<Rgba> bars(8);
  for (int i = 0; i < 8; ++i) bars[i] = pixel_at(frame, frame.width() * (2 * i + 1) / 16, y);
  return bars;
}

uint32_t counter_at(const framecast::Frame& frame, int y) {
  const int bits = counter_bits(frame);
  uint32_t value = 0;
  for (int i = 0; i < bits; ++i) {
    const int cell = 2 * (frame.width() / (2 * bits));
    if (pixel_at(frame, i * cell + cell / 2, y)[1] > 127) value |= uint32_t{1} << i;
  }
  return value;
}

bool is_torn(const framecast::Frame& frame) {
  const uint64_t expected = frame.driver_sequence() % (uint64_t{1} << counter_bits(frame));
  return counter_at(frame, 0) != expected || counter_at(frame, frame.height() - 1) != expected;
}

std::string_view row_of(const framecast::Frame& frame, int y) {
  return {reinterpret_cast<const char*>(frame.data() + y * frame.stride()), frame.info().planes[0].row_bytes};
}

std::string planes_of(const framecast::Frame& frame) {
  std::string bytes;
  for (size_t i = 0; i < frame.plane_count(); ++i) {
    const framecast_plane& plane = frame.info().planes[i];
    for (size_t y = 0; y < plane.rows; ++y) {
      bytes.append(reinterpret_cast<const char*>(frame.data(i) + y * plane.stride), plane.row_bytes);
    }
  }
  return bytes;
}

bool matches(const framecast::Frame& frame, std::string_view clip) {
  const size_t row_bytes = frame.info().planes[0].row_bytes;
  const size_t frame_bytes = row_bytes * frame.height();
  if (clip.empty() || clip.size() % frame_bytes != 0) return false;
  clip.remove_prefix(frame.driver_sequence() % (clip.size() / frame_bytes) * frame_bytes);
  for (int y = 0; y < frame.height(); ++y) {
    if (row_of(frame, y) != clip.substr(y * row_bytes, row_bytes)) return false;
  }
  return true;
}

}  // namespace fc::test
