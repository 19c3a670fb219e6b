#include "plugin.hpp"

#include <framecast/framecast.hpp>

namespace fc::gst {
namespace {

GstResourceError resource_error(const std::exception& error) {
  const auto* known = dynamic_cast<const framecast::Error*>(&error);
  switch (known ? known->code() : FRAMECAST_ERROR_SYSTEM) {
    case FRAMECAST_ERROR_INVALID:
      return GST_RESOURCE_ERROR_SETTINGS;
    case FRAMECAST_ERROR_NO_DAEMON:
      return GST_RESOURCE_ERROR_OPEN_READ;
    case FRAMECAST_ERROR_PERMISSION:
      return GST_RESOURCE_ERROR_NOT_AUTHORIZED;
    case FRAMECAST_ERROR_NO_STREAM:
      return GST_RESOURCE_ERROR_NOT_FOUND;
    case FRAMECAST_ERROR_LIMIT:
      return GST_RESOURCE_ERROR_NO_SPACE_LEFT;
    default:
      return GST_RESOURCE_ERROR_FAILED;
  }
}

gboolean register_elements(GstPlugin* plugin) {
  return gst_element_register(plugin, "framecastsrc", GST_RANK_NONE, source_type()) &&
         gst_element_register(plugin, "framecastsink", GST_RANK_NONE, sink_type());
}

}  // namespace

void post_error(void* element, const std::exception& error) {
  gst_element_message_full(GST_ELEMENT(element), GST_MESSAGE_ERROR, GST_RESOURCE_ERROR, resource_error(error),
                           g_strdup(error.what()), nullptr, __FILE__, GST_FUNCTION, __LINE__);
}

}  // namespace fc::gst

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, framecast, "Cameras served by framecast",
                  fc::gst::register_elements, PACKAGE_VERSION, GST_LICENSE_UNKNOWN, PACKAGE,
                  "Unknown package origin")
