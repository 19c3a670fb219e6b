#include "pipeline.hpp"

#include <cstring>

#include "../caps.hpp"

namespace fc::gst {
namespace {

// The converter does nothing if framecast has the format already.
constexpr const char* kEnding =
    "videoconvert name=framecast_converter ! capsfilter name=framecast_formats ! "
    "fakesink name=framecast_sink sync=true signal-handoffs=true enable-last-sample=false";

// The pipeline keeps it alive.
GstElement* element_named(GstElement* pipeline, const char* name) {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline), name)).get();
}

Pipeline parse(const std::string& text) {
  GError* failure = nullptr;
  Owned<GstElement> whole(
      gst_parse_launch_full(text.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &failure));
  if (const Owned<GError> error{failure}) throw trouble_of_parsing(*error);
  GstElement* sink = GST_IS_BIN(whole.get()) ? element_named(whole.get(), "framecast_sink") : nullptr;
  if (!sink)
    throw Trouble{"stream_error", "the pipeline is malformed; look for a quote that is not closed", ""};
  g_object_set(element_named(whole.get(), "framecast_formats"), "caps", template_caps().get(), nullptr);
  return {std::move(whole), sink};
}

// Over TCP no packet is lost or out of order, so nothing has to wait for one. rtspu:// still chooses UDP.
void tune_source(GstElement* /*decoder*/, GstElement* source, const char* uri) {
  constexpr guint kUdpLatencyMs = 50;
  constexpr guint64 kConnectingPatienceUs = 5000000;
  if (std::strcmp(G_OBJECT_TYPE_NAME(source), "GstRTSPSrc") != 0) return;
  const bool is_udp = g_str_has_prefix(uri, "rtspu:");
  g_object_set(source, "latency", is_udp ? kUdpLatencyMs : 0, "tcp-timeout", kConnectingPatienceUs, nullptr);
  if (g_str_has_prefix(uri, "rtsp:")) gst_util_set_object_arg(G_OBJECT(source), "protocols", "tcp");
}

// A Jetson's decoder gives frames in memory that only NVIDIA's own converter reads.
GstElement* first_converter_for(GstPad* decoded, GstElement* pipeline) {
  GstElement* converter = element_named(pipeline, "framecast_converter");
  const Caps caps(gst_pad_query_caps(decoded, nullptr));
  const bool is_nvmm = gst_caps_get_size(caps.get()) > 0 &&
                       gst_caps_features_contains(gst_caps_get_features(caps.get(), 0), "memory:NVMM");
  GstElement* download = is_nvmm ? gst_element_factory_make("nvvidconv", nullptr) : nullptr;
  if (!download) return converter;
  gst_bin_add(GST_BIN(pipeline), download);
  gst_element_link(download, converter);
  gst_element_sync_state_with_parent(download);
  return download;
}

// Only the first video stream finds the converter free.
void link_video(GstElement* /*decoder*/, GstPad* decoded, GstElement* pipeline) {
  const Owned<GstPad> input(gst_element_get_static_pad(first_converter_for(decoded, pipeline), "sink"));
  gst_pad_link(decoded, input.get());
}

}  // namespace

Pipeline pipeline_for_uri(const std::string& uri) {
  Pipeline pipeline =
      parse(std::string("uridecodebin name=framecast_decoder expose-all-streams=false ") + kEnding);
  GstElement* decoder = element_named(pipeline.whole.get(), "framecast_decoder");
  const Caps video(gst_caps_from_string("video/x-raw(ANY)"));
  g_object_set(decoder, "uri", uri.c_str(), "caps", video.get(), nullptr);
  g_signal_connect(decoder, "source-setup", G_CALLBACK(tune_source), g_strdup(uri.c_str()));
  g_signal_connect(decoder, "pad-added", G_CALLBACK(link_video), pipeline.whole.get());
  return pipeline;
}

Pipeline pipeline_from_text(const std::string& text) { return parse(text + " ! " + kEnding); }

std::string decoder_in(GstElement* pipeline) {
  std::string name;
  const auto look = [](const GValue* item, void* found) {
    GstElementFactory* factory = gst_element_get_factory(GST_ELEMENT(g_value_get_object(item)));
    const GstElementFactoryListType kinds = GST_ELEMENT_FACTORY_TYPE_DECODER |
                                            GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO |
                                            GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE;
    if (factory && gst_element_factory_list_is_type(factory, kinds))
      *static_cast<std::string*>(found) = GST_OBJECT_NAME(factory);
  };
  GstIterator* elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
  gst_iterator_foreach(elements, look, &name);
  gst_iterator_free(elements);
  return name;
}

}  // namespace fc::gst
