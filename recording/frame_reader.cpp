#include "recording/frame_reader.hpp"

#include <nlohmann/json.hpp>

#include "core/text.hpp"
#include "core/time.hpp"
#include "recording/ros_images.hpp"

namespace fc::recording {
namespace {

using Description = std::map<std::string, std::string>;

Description describe_jpeg(const RosImage& image) {
  const bool is_jpeg = image.encoding.find("jpeg") != std::string_view::npos ||
                       image.encoding.find("jpg") != std::string_view::npos;
  if (is_jpeg) return {{"format", "mjpeg"}};
  throw Damage("has images that are compressed as " + quote(image.encoding) + "; framecast reads only JPEG");
}

Description describe_image(const RosImage& image) {
  const std::optional<PixelFormat> format = format_of(image);
  if (!format) {
    throw Damage("has images in " + std::string(image.is_big_endian ? "big-endian " : "") +
                 quote(image.encoding) + ", which is no format of a camera's");
  }
  return {{"format", name_of(*format)},
          {"size", std::to_string(image.width) + "x" + std::to_string(image.height)},
          {"stride", std::to_string(image.step)}};
}

void apply_frame_info(const std::string& text, RecordedFrame& frame) {
  try {
    const nlohmann::json info = nlohmann::json::parse(text);
    frame.description = info.at("description").get<Description>();
    frame.driver_sequence = info.at("driver_sequence").get<uint64_t>();
  } catch (const nlohmann::json::exception&) {
    throw Damage("is damaged: it has the frame_info " + quote(text));
  }
}

}  // namespace

FrameReader::FrameReader(McapFile file, RecordedCamera camera)
    : camera_(std::move(camera)), walker_(file, kMcapMagic.size(), file.bytes) {}

bool FrameReader::is_mine(uint16_t channel) const {
  return camera_.images.count(channel) + camera_.jpegs.count(channel) + camera_.frame_infos.count(channel) !=
         0;
}

bool FrameReader::wants(const ChunkOutline& chunk) {
  const bool is_past = chunk.last_ns < not_before_ns_;
  bool has_mine = false;
  for (const auto& [channel, count] : chunk.messages) {
    has_mine = has_mine || is_mine(channel);
    if (is_past && is_mine(channel) && camera_.frame_infos.count(channel) == 0) passed_ += count;
  }
  return !is_past && (has_mine || chunk.messages.empty());
}

bool FrameReader::wants(const MessageHead& message) {
  if (!is_mine(message.channel)) return false;
  if (message.log_time_ns >= not_before_ns_) return true;
  passed_ += camera_.frame_infos.count(message.channel) == 0;
  return false;
}

RecordedFrame FrameReader::frame_of(const Record& record) const {
  const bool is_jpeg = camera_.jpegs.count(record.message.channel) != 0;
  const RosImage image = is_jpeg ? decode_compressed_image(record.body) : decode_image(record.body);
  RecordedFrame frame{record.message.log_time_ns, image.header.stamp_ns, {}, std::nullopt, image.data};
  // A tool that has filtered the file may have left the frame_info out.
  if (frame_info_ns_ == frame.log_time_ns) {
    apply_frame_info(frame_info_, frame);
  } else {
    frame.description = is_jpeg ? describe_jpeg(image) : describe_image(image);
  }
  return frame;
}

std::optional<RecordedFrame> FrameReader::next(int64_t not_before_ns, const Tick& tick) {
  constexpr size_t kLongestFrameInfo = 4096;
  not_before_ns_ = not_before_ns;
  tick_ = &tick;
  while (const std::optional<Record> record = walker_.next(*this)) {
    if (record->op != Op::kMessage) continue;
    if (camera_.frame_infos.count(record->message.channel) == 0) return frame_of(*record);
    frame_info_ = decode_string(record->body).substr(0, kLongestFrameInfo);
    frame_info_ns_ = record->message.log_time_ns;
  }
  return std::nullopt;
}

int64_t start_of_replay_ns(McapFile file, const Catalog& catalog, const Tick& tick) {
  RecordedCamera any;
  for (const RecordedCamera& camera : cameras_in(catalog)) {
    any.images.insert(camera.images.begin(), camera.images.end());
    any.jpegs.insert(camera.jpegs.begin(), camera.jpegs.end());
  }
  try {
    const std::optional<RecordedFrame> first = FrameReader(file, any).next(0, tick);
    return first ? std::clamp(first->log_time_ns - kSecond, catalog.first_ns, catalog.last_ns)
                 : catalog.first_ns;
  } catch (const Damage&) {
    return catalog.first_ns;
  }
}

}  // namespace fc::recording
