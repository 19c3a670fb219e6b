// The pipeline for a job. It ends in a fakesink that gets raw video in one of framecast's formats.
#pragma once

#include "../owned.hpp"
#include "trouble.hpp"

namespace fc::gst {

struct Pipeline {
  Owned<GstElement> whole;
  GstElement* sink;
};

// Both throw Trouble. A URI is only ever the value of a property.
Pipeline pipeline_for_uri(const std::string& uri);
Pipeline pipeline_from_text(const std::string& text);

// The name of the video decoder's factory, or nothing.
std::string decoder_in(GstElement* pipeline);

}  // namespace fc::gst
