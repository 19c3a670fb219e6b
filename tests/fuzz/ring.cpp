// The input damages a sound ring header while a reader takes frames. The reader gets a refusal, nothing, or a
// frame that lies inside its buffer.
//
// Two bytes give the reader's mode and backlog. Then come edits: an offset in two bytes, low one first, a
// length and that many bytes. A length of 0 lets the reader take what it can instead.
#include <cstring>

#include "ipc/refusal.hpp"
#include "ipc/ring/reader.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace fc::fuzz {
namespace {

constexpr uint32_t kSlots = 6;
constexpr size_t kEditableBytes = offsetof(RingHeader, slots) + kSlots * sizeof(RingSlot);
constexpr uint32_t kStride = 64, kRows = 16;
constexpr size_t kBufferBytes = size_t{kStride} * kRows;

void make_sound(RingHeader& header) {
  std::memset(static_cast<void*>(&header), 0, kEditableBytes);
  header.magic = kRingMagic;
  header.version = kRingVersion;
  header.head = 1;
  for (uint32_t slot = 0; slot < kSlots; ++slot) {
    header.index[slot + 1] = slot;
    header.slots[slot].gen = header.slots[slot].buffer_id = slot + 1;
    framecast_frame_info& info = header.slots[slot].info;
    info.size = kBufferBytes;
    info.plane_count = 1;
    info.planes[0] = {0, kStride, kStride, kRows};
  }
}

void check_frame(const framecast_frame_info& info) {
  require(info.size <= kBufferBytes, "a frame fits its buffer");
  require(std::memchr(info.format, 0, sizeof info.format) != nullptr, "a format's name ends");
  require(info.plane_count >= 1 && info.plane_count <= FRAMECAST_MAX_PLANES, "planes are within the limit");
  for (uint32_t p = 0; p < info.plane_count; ++p) {
    const framecast_plane& plane = info.planes[p];
    const auto end =
        __uint128_t{plane.offset} + __uint128_t{plane.stride} * (plane.rows - 1) + plane.row_bytes;
    require(plane.rows > 0 && end <= info.size, "a plane lies inside its frame");
  }
}

void drain(RingReader& reader, const LeasePage& page) {
  for (int taken = 0; const std::optional<RingReader::Lease> lease = reader.lease(0); ++taken) {
    require(taken < kMaxBacklog, "a ring that stands still runs out of frames");
    require(lease->slot < kMaxSlots && page.words[0] == lease->slot + 1, "a frame is leased");
    try {
      check_frame(reader.accept(*lease, kBufferBytes));
    } catch (const Refusal& refusal) {
      require_printable(refusal.what());
    }
    reader.release(0);
  }
  require(!reader.has_frame() && page.words[0] == 0, "a reader with no frame sleeps, and leases nothing");
}

}  // namespace

void run(std::string_view input) {
  static RingHeader header;
  make_sound(header);
  LeasePage page{};
  ReaderTerms terms;
  terms.ordered = take_byte(input) % 2 != 0;
  const int backlog = take_byte(input) % kMaxBacklog + 1;
  if (terms.ordered) terms.backlog = backlog;

  std::optional<RingReader> reader;
  const auto read = [&] {
    try {
      if (!reader) reader.emplace(header, page, terms);
    } catch (const Refusal&) {
      require(header.magic != kRingMagic || header.version != kRingVersion, "only another layout is refused");
      return;
    }
    drain(*reader, page);
  };
  while (!input.empty()) {
    const size_t low = take_byte(input);
    const size_t offset = (low + size_t{256} * take_byte(input)) % kEditableBytes;
    const size_t length = std::min<size_t>(take_byte(input), kEditableBytes - offset);
    if (length == 0) read();
    input.remove_prefix(input.copy(reinterpret_cast<char*>(&header) + offset, length));
  }
  read();
}

}  // namespace fc::fuzz
