// Why a player cannot go on, in the words of a camera's state.
#pragma once

#include <gst/gst.h>

#include <string>

namespace fc::gst {

enum class Input { kUrl, kFile, kPipeline };

struct Trouble {
  const char* code;
  std::string reason;
  std::string detail;  // GStreamer's own words, from which the daemon takes any password
};

Trouble trouble_of_parsing(const GError& error);
// For a pipeline's first error. `missing` is what the last missing-plugin message named, if there was one.
Trouble trouble_of(GstMessage* message, Input input, const std::string& missing);

}  // namespace fc::gst
