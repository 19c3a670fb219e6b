// Goes through the records of an MCAP file in their order, into chunks and out again.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "recording/mcap.hpp"

namespace fc::recording {

// It is read and never mapped, so that it may be cut short meanwhile and takes no memory.
struct McapFile {
  int fd;
  uint64_t bytes;

  // Throws BadRecording unless all of them are there.
  void read(uint64_t offset, char* to, size_t count) const;
  std::string read(uint64_t offset, size_t count) const;
};

// What can be told of a chunk without inflating it.
struct ChunkOutline {
  int64_t first_ns = 0, last_ns = 0;
  std::map<uint16_t, uint64_t> messages;  // how many each channel has; empty if it has no message indexes
};

struct MessageHead {
  uint16_t channel = 0;
  int64_t log_time_ns = 0;
};

// Says what is worth reading.
class RecordFilter {
 public:
  virtual ~RecordFilter() = default;
  virtual bool wants(const ChunkOutline& chunk) = 0;
  virtual bool wants(const MessageHead& message) = 0;
  // It is called for each record, and may throw to end a long search.
  virtual void tick() = 0;
};

struct Record {
  Op op;
  std::string_view body;  // of a message, what follows its head
  MessageHead message;
};

class RecordWalker {
 public:
  // From the record at `start` until `end`, or until the file's data end.
  RecordWalker(McapFile file, uint64_t start, uint64_t end) : file_(file), at_(start), end_(end) {}

  // The next schema, channel, statistics, summary offset or wanted message. It is valid until the next call.
  // Empty at the end, or where the file was cut off. Throws BadRecording, or Damage.
  std::optional<Record> next(RecordFilter& filter);

 private:
  struct Place {
    Op op;
    uint64_t body, length;
    uint64_t end() const { return body + length; }
  };

  // Its bytes are not touched before they are needed.
  class Space {
   public:
    char* of_size(uint64_t bytes);

   private:
    std::unique_ptr<char[]> bytes_;
    size_t size_ = 0;
  };

  std::optional<Place> place_at(uint64_t offset) const;
  std::string_view load(uint64_t offset, uint64_t count);
  std::optional<Record> next_in_chunk(RecordFilter& filter);
  std::optional<Record> visit(const Place& place, RecordFilter& filter);
  void visit_chunk(const Place& place, RecordFilter& filter);
  std::string_view read_chunk(const Place& place, ChunkOutline outline, RecordFilter& filter);
  void pass_message_indexes(ChunkOutline& outline);

  const McapFile file_;
  uint64_t at_;
  const uint64_t end_;
  Space stored_, inflated_;
  std::string_view rest_of_chunk_;
};

}  // namespace fc::recording
