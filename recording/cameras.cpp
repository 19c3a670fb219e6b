#include "recording/cameras.hpp"

#include <cctype>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "recording/ros_images.hpp"

namespace fc::recording {
namespace {

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  const bool has_it = text.size() > suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
  if (has_it) text.remove_suffix(suffix.size());
  return has_it;
}

// left_rect, for the stream left/rect or the topic /left/rect.
std::string as_camera_name(std::string_view text) {
  constexpr size_t kRoomForNumber = 8;
  std::string name;
  for (const char letter : text) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (is_plain || !name.empty()) name += is_plain || letter == '-' ? letter : '_';
  }
  const size_t most = kMaxNameLength - (name.size() > kMaxNameLength ? kRoomForNumber : 0);
  return name.empty() ? "camera" : name.substr(0, most);
}

std::string usual_name_of(const Channel& channel) {
  if (!channel.stream.empty()) return as_camera_name(channel.stream);
  std::string_view topic = channel.topic;
  remove_suffix(topic, "/compressed");
  if (!remove_suffix(topic, kImageTopic)) remove_suffix(topic, "/image");
  return as_camera_name(topic);
}

void make_names_distinct(std::vector<RecordedCamera>& cameras) {
  std::set<std::string> taken;
  for (RecordedCamera& camera : cameras) {
    const std::string usual = camera.name;
    for (int number = 2; !taken.insert(camera.name).second; ++number) {
      const std::string suffix = "_" + std::to_string(number);
      camera.name = usual.substr(0, kMaxNameLength - suffix.size()) + suffix;
    }
  }
}

std::string topics_of(const std::vector<RecordedCamera>& cameras) {
  std::vector<std::string> topics;
  topics.reserve(cameras.size());
  for (const RecordedCamera& camera : cameras) topics.push_back(printable(camera.topic));
  return join(topics);
}

}  // namespace

std::vector<RecordedCamera> cameras_in(const Catalog& catalog) {
  std::map<std::string, RecordedCamera> by_origin;  // a stream of framecast's, or anyone else's topic
  for (const auto& [id, channel] : catalog.channels) {
    const bool is_ours = !channel.version.empty();
    if (is_ours && channel.version != kFormatVersion) {
      throw BadRecording("has version " + quote(channel.version) +
                         " of framecast's format, and this release reads " + kFormatVersion +
                         "; upgrade framecast");
    }
    const bool is_jpeg = channel.type == compressed_image_type().name;
    const bool is_frame_info = is_ours && channel.type == string_type().name;
    if (!is_jpeg && !is_frame_info && channel.type != image_type().name) continue;
    RecordedCamera& camera = by_origin[is_ours ? channel.stream : channel.topic];
    if (by_origin.size() > kMaxCameras)
      throw BadRecording("has more than the limit of " + std::to_string(kMaxCameras) + " image topics");
    if (is_frame_info) {
      camera.frame_infos.insert(id);
      continue;
    }
    (is_jpeg ? camera.jpegs : camera.images).insert(id);
    camera.name = usual_name_of(channel);
    camera.topic = channel.topic;
  }
  std::vector<RecordedCamera> cameras;
  for (const auto& entry : by_origin) {
    if (!entry.second.name.empty()) cameras.push_back(entry.second);
  }
  if (cameras.empty()) throw BadRecording("has no topic of ROS 2's types Image or CompressedImage");
  make_names_distinct(cameras);
  return cameras;
}

RecordedCamera find_camera(const Catalog& catalog, const std::string& topic) {
  const std::vector<RecordedCamera> cameras = cameras_in(catalog);
  if (topic.empty() && cameras.size() == 1) return cameras.front();
  if (topic.empty()) throw BadRecording("has several cameras; set topic to one of " + topics_of(cameras));
  const auto is_named = [&](uint16_t id) {
    const std::string& name = catalog.channels.at(id).topic;
    return name == topic || name == "/" + topic;
  };
  for (const RecordedCamera& camera : cameras) {
    for (const std::set<uint16_t>* ids : {&camera.images, &camera.jpegs}) {
      if (std::any_of(ids->begin(), ids->end(), is_named)) return camera;
    }
  }
  throw BadRecording("has no image topic " + quote(topic) + "; it has " + topics_of(cameras));
}

}  // namespace fc::recording
