#include "recording/catalog.hpp"

namespace fc::recording {
namespace {

// Longer ones are cut, so that a small file cannot fill the memory with names.
std::string name_in(ByteReader& in) {
  constexpr size_t kLongestName = 256;
  return std::string(in.get_sized().substr(0, kLongestName));
}

class CatalogReader final : private RecordFilter {
 public:
  CatalogReader(McapFile file, const Tick& tick) : file_(file), tick_(tick) {}

  // Returns false if the file has no summary that says enough.
  bool read_summary();
  void read_data() { read_between(kMcapMagic.size(), file_.bytes); }
  Catalog finish();

 private:
  struct Span {
    uint64_t start, end;
  };

  void read_between(uint64_t start, uint64_t end);
  void take(const Record& record);
  void take_channel(ByteReader in);
  void take_statistics(ByteReader in);
  void take_summary_offset(ByteReader in);
  void note_time(int64_t ns);
  bool wants(const ChunkOutline& chunk) override;
  bool wants(const MessageHead& message) override;
  void tick() override { tick_(); }

  const McapFile file_;
  const Tick& tick_;
  Catalog catalog_;
  bool has_times_ = false;
  std::optional<std::string> first_damage_;
  std::map<uint16_t, std::string> types_;  // by schema
  std::map<uint16_t, uint16_t> schemas_;   // by channel
  std::map<Op, Span> groups_;              // of the summary
};

void CatalogReader::read_between(uint64_t start, uint64_t end) {
  RecordWalker walker(file_, start, std::min(end, file_.bytes));
  for (;;) {
    try {
      const std::optional<Record> record = walker.next(*this);
      if (!record) return;
      take(*record);
    } catch (const Damage& damage) {
      if (!first_damage_) first_damage_ = damage.what();
    }
  }
}

void CatalogReader::take(const Record& record) {
  ByteReader in(record.body);
  if (record.op == Op::kChannel) take_channel(in);
  if (record.op == Op::kStatistics) take_statistics(in);
  if (record.op == Op::kSummaryOffset) take_summary_offset(in);
  if (record.op != Op::kSchema) return;
  const auto id = in.get<uint16_t>();
  types_[id] = name_in(in);
}

void CatalogReader::take_channel(ByteReader in) {
  const auto id = in.get<uint16_t>();
  const auto schema = in.get<uint16_t>();
  Channel& channel = catalog_.channels[id] = {name_in(in)};
  if (in.get_sized() == "cdr") schemas_[id] = schema;
  for (ByteReader metadata(in.get_sized()); !metadata.rest().empty();) {
    const std::string_view key = metadata.get_sized();
    const std::string value = name_in(metadata);
    if (key == kStreamKey) channel.stream = value;
    if (key == kVersionKey) channel.version = value;
  }
}

void CatalogReader::take_statistics(ByteReader in) {
  constexpr size_t kBytesOfCounts = 26;
  in.take(kBytesOfCounts);
  note_time(bounded_time(in.get<uint64_t>()));
  note_time(bounded_time(in.get<uint64_t>()));
}

void CatalogReader::take_summary_offset(ByteReader in) {
  const auto op = in.get<Op>();
  const auto start = in.get<uint64_t>();
  groups_[op] = {start, start + in.get<uint64_t>()};
}

void CatalogReader::note_time(int64_t ns) {
  catalog_.first_ns = has_times_ ? std::min(catalog_.first_ns, ns) : ns;
  catalog_.last_ns = std::max(catalog_.last_ns, ns);
  has_times_ = true;
}

// A channel may be declared inside the chunk that has its first message.
bool CatalogReader::wants(const ChunkOutline& chunk) {
  const bool has_messages = !chunk.messages.empty();
  if (has_messages) {
    note_time(chunk.first_ns);
    note_time(chunk.last_ns);
  }
  const auto is_new = [&](const auto& entry) { return catalog_.channels.count(entry.first) == 0; };
  return !has_messages || std::any_of(chunk.messages.begin(), chunk.messages.end(), is_new);
}

bool CatalogReader::wants(const MessageHead& message) {
  note_time(message.log_time_ns);
  return false;
}

bool CatalogReader::read_summary() {
  constexpr size_t kEndBytes = kRecordHeadBytes + kFooterBodyBytes + kMcapMagic.size();
  if (file_.bytes < kEndBytes) return false;
  const uint64_t footer_start = file_.bytes - kEndBytes;
  const std::string end = file_.read(footer_start, kEndBytes);
  ByteReader in(end);
  const bool is_footer = in.get<Op>() == Op::kFooter && in.get<uint64_t>() == kFooterBodyBytes;
  if (!is_footer || end.compare(kEndBytes - kMcapMagic.size(), kMcapMagic.size(), kMcapMagic) != 0)
    return false;
  const auto summary_start = in.get<uint64_t>();
  const auto groups_start = in.get<uint64_t>();
  if (summary_start == 0) return false;
  if (groups_start == 0) {
    read_between(summary_start, footer_start);
  } else {
    // This passes over the chunk indexes, which grow with the file.
    read_between(groups_start, footer_start);
    for (const Op op : {Op::kSchema, Op::kChannel, Op::kStatistics})
      read_between(groups_[op].start, groups_[op].end);
  }
  return has_times_ && !catalog_.channels.empty() && !types_.empty();
}

Catalog CatalogReader::finish() {
  if (catalog_.channels.empty() && first_damage_) throw BadRecording(*first_damage_);
  for (const auto& [channel, schema] : schemas_) catalog_.channels[channel].type = types_[schema];
  return std::move(catalog_);
}

}  // namespace

Catalog read_catalog(McapFile file, const Tick& tick) {
  const std::string start = file.read(0, std::min<uint64_t>(file.bytes, kMcapMagic.size()));
  if (start.rfind("\x28\xB5\x2F\xFD", 0) == 0)
    throw BadRecording("is compressed as a whole; unpack it with `unzstd`");
  if (start != kMcapMagic) throw BadRecording("is not an MCAP file");
  CatalogReader reader(file, tick);
  if (!reader.read_summary()) reader.read_data();
  return reader.finish();
}

}  // namespace fc::recording
