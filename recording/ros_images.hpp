// What ROS calls framecast's formats and streams.
#pragma once

#include <optional>
#include <vector>

#include "core/image.hpp"
#include "recording/ros_messages.hpp"

namespace fc::recording {

bool has_ros_encoding(PixelFormat format);

// A frame whose rows have no padding. A format that ROS has no name for becomes rows of bytes.
RosImage as_ros_image(const RosHeader& header, PixelFormat format, Size size, std::string_view pixels);

// Of an Image. Empty if framecast has no such format.
std::optional<PixelFormat> format_of(const RosImage& image);

// These follow a stream's namespace.
constexpr std::string_view kImageTopic = "/image_raw";
constexpr std::string_view kCompressedTopic = "/image_raw/compressed";
constexpr std::string_view kCameraInfoTopic = "/camera_info";
constexpr std::string_view kFrameInfoTopic = "/frame_info";

// /left_ir/cam2 for the stream left-ir/2.
std::string namespace_of_stream(std::string_view stream);
// Empty, unless two of the streams would share their topics: then a message that names them.
std::string clash_among(const std::vector<std::string>& streams);

}  // namespace fc::recording
