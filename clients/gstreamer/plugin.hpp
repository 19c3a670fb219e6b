// What the plugin's two elements share.
#pragma once

#include <gst/gst.h>

#include <exception>

namespace fc::gst {

GType source_type();
GType sink_type();

void post_error(void* element, const std::exception& error);

}  // namespace fc::gst
