#include "daemon/convert/read_check.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "core/limits.hpp"

namespace fc {
namespace {

constexpr size_t kWindowBytes = size_t{512} << 10;
constexpr size_t kLongestRowBytes = size_t{4} * kMaxSide;
constexpr size_t kMostDriverBuffers = 64;
// A picture that stands still proves nothing, so after this many frames it is looked at only now and then.
constexpr int kEagerLooks = 16;
constexpr int64_t kLookInterval = kSecond;

size_t with_row(size_t digest, const uint8_t* row, size_t bytes) {
  return 31 * digest + std::hash<std::string_view>()({reinterpret_cast<const char*>(row), bytes});
}

// The CPU reads it, so it must be cached.
MemoryKind window_kind(const MemoryPlan& plan) {
  return plan.pinned_is_uncached() ? MemoryKind::kManaged : MemoryKind::kPinned;
}

}  // namespace

ReadCheck::ReadCheck(const MemoryPlan& plan)
    : gpu_(*plan.gpu),
      window_{plan.allocate(window_kind(plan), kWindowBytes)},
      row_(kLongestRowBytes),
      stream_(gpu_.create_stream(Gpu::Priority::kHigh)) {
  sightings_.reserve(kMostDriverBuffers);
}

ReadCheck::Verdict ReadCheck::look(const Frame& frame, int64_t now_ns) {
  if (looks_ >= kEagerLooks && now_ns - last_look_ns_ < kLookInterval) return Verdict::kUndecided;
  ++looks_;
  last_look_ns_ = now_ns;
  const size_t digest = digest_by_gpu(frame);
  if (digest != digest_by_cpu(frame)) return Verdict::kStale;

  const uint8_t* buffer = frame.pieces().front().host.get();
  for (const Sighting& earlier : sightings_) {
    if (earlier.buffer == buffer) return earlier.digest == digest ? Verdict::kUndecided : Verdict::kFresh;
  }
  sightings_.push_back({buffer, digest});
  return Verdict::kUndecided;
}

void ReadCheck::attach(const std::vector<HostBuffer>& buffers, Gpu::Owner owner) {
  for (const HostBuffer& buffer : buffers) {
    if (buffer.managed) gpu_.attach(stream_, buffer.device, owner);
  }
}

// The frame is attached once, as it is for a conversion, since each attach may flush a cache.
size_t ReadCheck::digest_by_gpu(const Frame& frame) {
  const ConstImage& picture = frame.picture().device.value();
  const HostBuffer& window = window_.front();
  size_t digest = 0;
  attach(frame.pieces(), Gpu::Owner::kStream);
  for (int p = 0; p < info_of(picture.format).plane_count; ++p) {
    const size_t bytes = row_bytes(picture.format, p, picture.size.width);
    const size_t rows = row_count(picture.format, p, picture.size.height);
    for (size_t top = 0; top < rows; top += kWindowBytes / bytes) {
      const Size band{static_cast<int>(bytes), static_cast<int>(std::min(kWindowBytes / bytes, rows - top))};
      attach(window_, Gpu::Owner::kStream);
      gpu_.copy(stream_,
                {PixelFormat::kGray, band, {picture.plane[p] + top * picture.stride[p]}, {picture.stride[p]}},
                {PixelFormat::kGray, band, {window.device}, {bytes}});
      attach(window_, Gpu::Owner::kHost);
      gpu_.synchronize(stream_);
      for (int y = 0; y < band.height; ++y) digest = with_row(digest, window.host.get() + y * bytes, bytes);
    }
  }
  attach(frame.pieces(), Gpu::Owner::kHost);
  gpu_.synchronize(stream_);
  return digest;
}

size_t ReadCheck::digest_by_cpu(const Frame& frame) {
  const ConstImage& picture = frame.picture().host;
  size_t digest = 0;
  for (int p = 0; p < info_of(picture.format).plane_count; ++p) {
    const size_t bytes = row_bytes(picture.format, p, picture.size.width);
    for (int y = 0; y < row_count(picture.format, p, picture.size.height); ++y) {
      // The frame may be uncached, and memcpy has the widest loads.
      std::memcpy(row_.data(), picture.plane[p] + y * picture.stride[p], bytes);
      digest = with_row(digest, row_.data(), bytes);
    }
  }
  return digest;
}

}  // namespace fc
