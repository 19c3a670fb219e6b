#include "recording/record_walker.hpp"

#include <unistd.h>

#include <utility>

#include "core/posix.hpp"
#include "core/text.hpp"
#include "recording/compression.hpp"

namespace fc::recording {
namespace {

void check_size(uint64_t bytes, const char* what) {
  if (bytes <= kMaxRecordBytes) return;
  throw BadRecording("has " + std::string(what) + " " + std::to_string(bytes) + " bytes, past the limit of " +
                     format_bytes(kMaxRecordBytes) + "; it is damaged, or needs smaller chunks");
}

MessageHead read_message_head(ByteReader& in) {
  const auto channel = in.get<uint16_t>();
  in.get<uint32_t>();  // the sequence
  const int64_t log_time_ns = bounded_time(in.get<uint64_t>());
  in.get<uint64_t>();  // the time of publishing
  return {channel, log_time_ns};
}

bool describes_the_file(Op op) {
  return op == Op::kSchema || op == Op::kChannel || op == Op::kStatistics || op == Op::kSummaryOffset;
}

}  // namespace

void McapFile::read(uint64_t offset, char* to, size_t count) const {
  while (count > 0) {
    const ssize_t got = ::pread(fd, to, count, static_cast<off_t>(offset));
    if (got < 0) throw BadRecording("cannot be read: " + errno_text(errno));
    if (got == 0) throw BadRecording("was cut short while it was read");
    to += got;
    offset += got;
    count -= got;
  }
}

std::string McapFile::read(uint64_t offset, size_t count) const {
  std::string text(count, '\0');
  read(offset, text.data(), count);
  return text;
}

char* RecordWalker::Space::of_size(uint64_t bytes) {
  if (bytes > size_ || !bytes_) {
    bytes_.reset();
    bytes_.reset(new char[bytes]);  // NOLINT(modernize-make-unique): that would zero every page
    size_ = bytes;
  }
  return bytes_.get();
}

// Empty where the file was cut off.
std::optional<RecordWalker::Place> RecordWalker::place_at(uint64_t offset) const {
  if (offset > end_ || end_ - offset < kRecordHeadBytes) return std::nullopt;
  char head[kRecordHeadBytes];
  file_.read(offset, head, sizeof head);
  ByteReader in(std::string_view(head, sizeof head));
  const Place place{in.get<Op>(), offset + sizeof head, in.get<uint64_t>()};
  if (place.op == Op::kNone) return std::nullopt;
  if (place.length <= end_ - place.body) return place;
  check_size(place.length, "a record that claims");
  return std::nullopt;
}

std::string_view RecordWalker::load(uint64_t offset, uint64_t count) {
  check_size(count, "a record of");
  char* bytes = stored_.of_size(count);
  file_.read(offset, bytes, count);
  return {bytes, count};
}

std::optional<Record> RecordWalker::next(RecordFilter& filter) {
  for (;;) {
    filter.tick();
    if (!rest_of_chunk_.empty()) {
      if (const std::optional<Record> record = next_in_chunk(filter)) return record;
      continue;
    }
    const std::optional<Place> place = place_at(at_);
    if (!place || place->op == Op::kDataEnd || place->op == Op::kFooter) return std::nullopt;
    at_ = place->end();
    if (const std::optional<Record> record = visit(*place, filter)) return record;
  }
}

std::optional<Record> RecordWalker::next_in_chunk(RecordFilter& filter) {
  ByteReader in(std::exchange(rest_of_chunk_, {}));  // after a wrong length, the rest is of no use
  const auto op = in.get<Op>();
  ByteReader body(in.take(in.get<uint64_t>()));
  rest_of_chunk_ = in.rest();
  if (op == Op::kSchema || op == Op::kChannel) return Record{op, body.rest()};
  if (op != Op::kMessage) return std::nullopt;
  const MessageHead head = read_message_head(body);
  return filter.wants(head) ? std::optional(Record{op, body.rest(), head}) : std::nullopt;
}

std::optional<Record> RecordWalker::visit(const Place& place, RecordFilter& filter) {
  if (describes_the_file(place.op)) return Record{place.op, load(place.body, place.length)};
  if (place.op == Op::kChunk) visit_chunk(place, filter);
  if (place.op != Op::kMessage) return std::nullopt;
  ByteReader in(load(place.body, std::min<uint64_t>(place.length, kMessageHeadBytes)));
  const MessageHead head = read_message_head(in);
  if (!filter.wants(head)) return std::nullopt;
  return Record{place.op, load(place.body + kMessageHeadBytes, place.length - kMessageHeadBytes), head};
}

// If the file was cut off among them, they may not name every channel.
void RecordWalker::pass_message_indexes(ChunkOutline& outline) {
  constexpr size_t kMostIndexes = size_t{1} << 16, kBytesBeforeEntries = 6, kEntryBytes = 16;
  std::optional<Place> place = place_at(at_);
  for (size_t count = 0; place && place->op == Op::kMessageIndex && count < kMostIndexes; ++count) {
    ByteReader in(load(place->body, std::min<uint64_t>(place->length, kBytesBeforeEntries)));
    const auto channel = in.get<uint16_t>();
    outline.messages[channel] += in.get<uint32_t>() / kEntryBytes;
    at_ = place->end();
    place = place_at(at_);
  }
  if (!place) outline.messages.clear();
}

// A power cut can leave zeros in place of the end of the last chunk, which is then part of the cut.
void RecordWalker::visit_chunk(const Place& place, RecordFilter& filter) {
  const bool is_last = !place_at(at_);
  try {
    ChunkOutline outline;
    pass_message_indexes(outline);
    const std::string_view records = read_chunk(place, std::move(outline), filter);
    const bool may_be_torn = is_last && !records.empty() && records.back() == 0;
    if (!may_be_torn) rest_of_chunk_ = records;
  } catch (const Damage&) {
    if (!is_last) throw;
  }
}

// Its records, or nothing if they are not wanted.
std::string_view RecordWalker::read_chunk(const Place& place, ChunkOutline outline, RecordFilter& filter) {
  constexpr uint64_t kLongestChunkHead = 128;
  const std::string head = file_.read(place.body, std::min(place.length, kLongestChunkHead));
  ByteReader in(head);
  outline.first_ns = bounded_time(in.get<uint64_t>());
  outline.last_ns = bounded_time(in.get<uint64_t>());
  const auto plain_bytes = in.get<uint64_t>();
  const auto checksum = in.get<uint32_t>();
  const std::string_view name = in.get_sized();
  const auto stored_bytes = in.get<uint64_t>();
  const uint64_t start = place.body + head.size() - in.rest().size();
  if (!filter.wants(outline)) return {};

  const std::optional<Compression> compression = compression_named(name);
  if (!compression)
    throw Damage("has a chunk in " + quote(name) + "; framecast reads plain ones, lz4 and zstd");
  check_size(plain_bytes, "a chunk that inflates to");
  if (stored_bytes > place.end() - start)
    throw Damage("is damaged: a chunk claims more than its record holds");
  std::string_view records = load(start, stored_bytes);
  if (*compression != Compression::kNone) {
    char* plain = inflated_.of_size(plain_bytes);
    inflate(*compression, records, plain, plain_bytes);
    records = {plain, plain_bytes};
  }
  if (checksum != 0 && crc32_of(records) != checksum)
    throw Damage("is damaged: the chunk at byte " + std::to_string(place.body - kRecordHeadBytes) +
                 " fails its checksum");
  return records;
}

}  // namespace fc::recording
