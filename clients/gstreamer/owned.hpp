// Owners of GStreamer's objects.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace fc::gst {

struct Unref {
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(void* object) const { gst_object_unref(object); }
};

template <class Object>
using Owned = std::unique_ptr<Object, Unref>;

// Of a message of type GST_MESSAGE_ERROR.
inline Owned<GError> error_in(GstMessage* message) {
  GError* error = nullptr;
  gst_message_parse_error(message, &error, nullptr);
  return Owned<GError>(error);
}

}  // namespace fc::gst
