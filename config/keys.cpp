#include "config/keys.hpp"

namespace fc::config {
namespace {

constexpr int kMaxGpuIndex = 255;
constexpr int64_t kMaxStrideBytes = int64_t{kMaxSide} * 16;

const std::vector<Choice<BackendChoice>> kBackendChoices = {
    {{"auto"}, BackendChoice::kAuto},
    {{"cuda"}, BackendChoice::kCuda},
    {{"cpu"}, BackendChoice::kCpu},
};
const std::vector<Choice<MemoryChoice>> kMemoryChoices = {
    {{"auto"}, MemoryChoice::kAuto},
    {{"managed"}, MemoryChoice::kManaged},
    {{"pinned"}, MemoryChoice::kPinned},
};
const std::vector<Choice<LogLevel>> kLogLevelChoices = {
    {{"trace"}, LogLevel::kTrace}, {{"debug"}, LogLevel::kDebug},
    {{"info"}, LogLevel::kInfo},   {{"warning", {"warn"}}, LogLevel::kWarning},
    {{"error"}, LogLevel::kError},
};
const std::vector<Choice<std::optional<Matrix>>> kMatrixChoices = {
    {{"auto"}, std::nullopt},
    {{"bt601", {"601", "rec601"}}, Matrix::kBt601},
    {{"bt709", {"709", "rec709"}}, Matrix::kBt709},
    {{"bt2020", {"2020", "rec2020"}}, Matrix::kBt2020},
};
const std::vector<Choice<std::optional<Range>>> kRangeChoices = {
    {{"auto"}, std::nullopt},
    {{"limited", {"tv"}}, Range::kLimited},
    {{"full", {"pc"}}, Range::kFull},
};
const std::vector<Choice<IoMethod>> kIoChoices = {
    {{"auto"}, IoMethod::kAuto},
    {{"mmap"}, IoMethod::kMmap},
    {{"userptr"}, IoMethod::kUserptr},
};
const std::vector<Choice<const char*>> kPatternChoices = {{{"bars"}, "bars"}};

template <SourceKind kKind>
void read_source(CameraDraft& camera, const Field& field) {
  if (camera.source) {
    field.fail("the camera already has " + quote(camera.source->name) + " on line " +
               std::to_string(camera.source->place.line) + "; keep one source");
  }
  camera.source = field;
  camera.kind = kKind;
  camera.location = kKind == SourceKind::kPattern ? parse_choice(field.text(), kPatternChoices)
                                                  : parse_literal(field.text());
}

}  // namespace

// clang-format off
#define FC_READ(statement) [](auto& to, const Field& field) { statement; }

const std::vector<Key<ConfigDraft>>& top_keys() {
  static const std::vector<Key<ConfigDraft>> kKeys = {
      {{"backend"},                           FC_READ(to.backend = parse_choice(field.text(), kBackendChoices))},
      {{"gpu"},                               FC_READ(to.gpu = static_cast<int>(parse_integer(field.text(), 0, kMaxGpuIndex)))},
      {{"memory"},                            FC_READ(to.memory = parse_choice(field.text(), kMemoryChoices))},
      {{"memory_limit", {"max_memory"}},      FC_READ(to.memory_limit = parse_bytes(field.text()))},
      {{"log_level", {"log", "logging"}},     FC_READ(to.log_level = parse_choice(field.text(), kLogLevelChoices))},
      {{"cameras", {"devices", "sources"}},   FC_READ(to.camera_section = field)},
  };
  return kKeys;
}

const std::vector<Key<CameraDraft>>& camera_keys() {
  static const std::vector<Key<CameraDraft>> kKeys = {
      {{"device", {"dev", "path", "source"}},       read_source<SourceKind::kDevice>},
      {{"bus_info", {"bus"}},                       read_source<SourceKind::kBusInfo>},
      {{"file", {"filename"}},                      read_source<SourceKind::kFile>},
      {{"pattern"},                                 read_source<SourceKind::kPattern>},
      {{"format", {"pixelformat", "fourcc"}},       FC_READ(to.format = parse_input_format(field.text()))},
      {{"size", {"width", "height", "resolution"}}, FC_READ(to.size = parse_size(field.joined("x")))},
      {{"fps", {"framerate", "rate"}},              FC_READ(to.fps = parse_rate(field.text()))},
      {{"stride", {"bytesperline", "pitch"}},       FC_READ(to.stride = parse_integer(field.text(), 1, kMaxStrideBytes))},
      {{"matrix", {"colorspace"}},                  FC_READ(to.matrix = parse_choice(field.text(), kMatrixChoices))},
      {{"range", {"quantization", "color_range"}},  FC_READ(to.range = parse_choice(field.text(), kRangeChoices))},
      {{"io", {"io_mode", "io_method"}},            FC_READ(to.io = parse_choice(field.text(), kIoChoices))},
      {{"stall_timeout", {"timeout"}},              FC_READ(to.stall_timeout_ns = parse_timeout(field.text()))},
      {{"outputs"},                                 FC_READ(to.output_section = field)},
  };
  return kKeys;
}

const std::vector<Key<OutputSpec>>& output_keys() {
  static const std::vector<Key<OutputSpec>> kKeys = {
      {{"format"}, FC_READ(to.format = parse_output_format(field.text()))},
  };
  return kKeys;
}
// clang-format on

}  // namespace fc::config
