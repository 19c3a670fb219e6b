// JPEGs as the decoders take them, whole and damaged.
#pragma once

#include <random>

#include "daemon/frame/frame.hpp"
#include "tests/daemon/prepare/ramp.hpp"

namespace fc::test {

inline Picture picture_of_jpeg(const std::string& jpeg, Size size) {
  return jpeg_picture(reinterpret_cast<const uint8_t*>(jpeg.data()), jpeg.size(), size);
}

enum class Damage { kCut, kCutWithEnd, kHole, kChangedByte };
constexpr Damage kDamages[] = {Damage::kCut, Damage::kCutWithEnd, Damage::kHole, Damage::kChangedByte};

// The damage lies in the scan. A hole is what the loss of a USB packet leaves.
inline std::string damaged(std::string jpeg, Damage damage, std::mt19937& random) {
  constexpr size_t kScanHeaderBytes = 14;
  const size_t scan = jpeg.find("\xFF\xDA") + kScanHeaderBytes;
  const size_t scan_bytes = jpeg.size() - scan - 2;
  const size_t at = scan + random() % (scan_bytes - scan_bytes / 8);
  if (damage == Damage::kCut) return jpeg.substr(0, at);
  if (damage == Damage::kCutWithEnd) return jpeg.substr(0, at) + "\xFF\xD9";
  if (damage == Damage::kHole) return jpeg.erase(at, std::min<size_t>(scan_bytes / 8, 3060));
  jpeg[at] = static_cast<char>(random());
  return jpeg;
}

}  // namespace fc::test
