#include "trouble.hpp"

#include <gst/base/gstbasesrc.h>
#include <sys/socket.h>

#include "../owned.hpp"
#include "core/posix.hpp"

namespace fc::gst {
namespace {

// The service's sandbox refuses every family of sockets but the local one.
bool is_kept_from_network() {
  const UniqueFd probe(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return !probe;
}

constexpr const char* kNetworkRemedy =
    "give it the drop-in share/framecast/network.conf, whose first lines say how";

Trouble missing_plugin(const std::string& detail) {
  return {"missing_plugin",
          "a GStreamer plugin is missing; most are in gstreamer1.0-plugins-{base,good,bad} and "
          "gstreamer1.0-libav",
          detail};
}

// An HTTP source that cannot connect says only that its flow has failed. Any element after it would have
// posted an error of its own first.
bool has_failed_to_read(GstMessage* message) {
  const GstStructure* details = nullptr;
  gst_message_parse_error_details(message, &details);
  int flow = GST_FLOW_OK;
  if (details) gst_structure_get_int(details, "flow-return", &flow);
  return flow == GST_FLOW_ERROR && GST_IS_BASE_SRC(GST_MESSAGE_SRC(message));
}

Trouble trouble_with_resource(const GError& error, Input input) {
  if (g_error_matches(&error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED))
    return {"unauthorized", "it refuses the user name or the password, or needs them", error.message};
  if (input == Input::kFile) return {"bad_file", "it cannot be read", error.message};
  if (input == Input::kUrl && is_kept_from_network())
    return {"no_network", std::string("the service has no network; ") + kNetworkRemedy, ""};
  if (g_error_matches(&error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND) && input == Input::kUrl)
    return {"absent", "it has no such stream; check the path", error.message};
  if (input == Input::kUrl)
    return {"unreachable", "it cannot be reached; check the host and the port", error.message};
  const std::string hint =
      is_kept_from_network() ? std::string("; if it needs the network, ") + kNetworkRemedy : "";
  return {"stream_error", "the pipeline has failed" + hint, error.message};
}

}  // namespace

Trouble trouble_of_parsing(const GError& error) {
  if (g_error_matches(&error, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT))
    return missing_plugin(error.message);
  if (g_error_matches(&error, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK))
    return {"stream_error", "the pipeline cannot be linked; it must end in raw video in ordinary memory",
            error.message};
  return {"stream_error", "the pipeline is malformed", error.message};
}

Trouble trouble_of(GstMessage* message, Input input, const std::string& missing) {
  const Owned<GError> owner = error_in(message);
  const GError& error = *owner;
  const auto is = [&](GQuark domain, int code) { return g_error_matches(&error, domain, code) != 0; };
  if (error.domain == GST_RESOURCE_ERROR || has_failed_to_read(message))
    return trouble_with_resource(error, input);
  const bool lacks_plugin = is(GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN) ||
                            is(GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND);
  if (lacks_plugin && !missing.empty()) return missing_plugin(missing);
  // A decoding bin reports a missing plugin also when it has found only sound.
  const char* reason = lacks_plugin ? "it has no video" : "it cannot be played";
  return {input == Input::kFile ? "bad_file" : "stream_error", reason, lacks_plugin ? "" : error.message};
}

}  // namespace fc::gst
