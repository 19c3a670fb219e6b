// framecast-mp4.so: the Mp4Writer of `framecast record`.
#include "../buffers.hpp"
#include "../caps.hpp"
#include "../owned.hpp"
#include "clients/cli/mp4_writer.hpp"

namespace fc::gst {
namespace {

// A constant quality, with no frame held back. Each fragment is playable once it is written, so a kill loses
// half a second at most.
constexpr const char* kEncoding =
    "x264enc name=encoder speed-preset=superfast tune=zerolatency pass=qual quantizer=20 vbv-buf-capacity=0 "
    "key-int-max=60 ! video/x-h264,profile=high ! mp4mux fragment-duration=500 trak-timescale=90000 ! "
    "fdsink name=file sync=false async=false";

void require_element(const char* name, const char* package) {
  if (Owned<GstElementFactory>(gst_element_factory_find(name))) return;
  throw std::runtime_error(std::string("an .mp4 file needs GStreamer's ") + name + "; install " + package);
}

// It pushes into the encoder itself, so that a slow one holds the caller up and no queue grows.
class Encoder final : public cli::Mp4Writer {
 public:
  Encoder();
  ~Encoder() override;

  void add(const framecast::Frame& frame, int fd) override;
  void finish() override;

 private:
  Owned<GstElement> element(const char* name) const {
    return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }
  void start(const framecast::Frame& first, int fd);
  // Throws the pipeline's error, if one comes before its end or the time-out.
  void check_bus(GstClockTime timeout) const;

  Owned<GstElement> pipeline_;
  Owned<GstPad> pad_;
  BufferMaker buffers_{0};
  std::optional<framecast_frame_info> first_;
  int64_t last_ns_ = -1;
  bool is_writing_ = false;  // the file has begun, and has neither been finished nor failed
};

Encoder::Encoder() {
  gst_init(nullptr, nullptr);
  require_element("x264enc", "gstreamer1.0-plugins-ugly");
  require_element("mp4mux", "gstreamer1.0-plugins-good");
  pipeline_.reset(gst_parse_launch(kEncoding, nullptr));
  if (!pipeline_) throw std::runtime_error("GStreamer cannot make the pipeline for an .mp4 file");
  pad_.reset(gst_element_get_static_pad(element("encoder").get(), "sink"));
}

Encoder::~Encoder() {
  try {
    if (is_writing_) Encoder::finish();
  } catch (const std::exception&) {
    // The error that ends the recording is already on its way.
  }
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

void Encoder::start(const framecast::Frame& first, int fd) {
  first_ = first.info();
  const Caps caps = caps_of(first.info());
  buffers_.configure(caps.get(), /*downstream_takes_meta=*/false);
  g_object_set(element("file").get(), "fd", fd, nullptr);
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_send_event(pad_.get(), gst_event_new_stream_start("framecast"));
  if (!gst_pad_send_event(pad_.get(), gst_event_new_caps(caps.get())))
    throw std::runtime_error("H.264 cannot hold " + describe(caps.get()) +
                             "; give an even size of 16x16 or more");
  gst_pad_send_event(pad_.get(), gst_event_new_segment(&segment));
}

void Encoder::add(const framecast::Frame& frame, int fd) {
  if (!first_) start(frame, fd);
  const framecast_frame_info& info = frame.info();
  if (info.matrix != first_->matrix || info.range != first_->range)
    throw std::runtime_error("the stream's colour tags changed, and an .mp4 file has one set of them");
  GstBuffer* buffer = buffers_.make(frame);
  last_ns_ = std::max(last_ns_ + 1, info.timestamp_ns - first_->timestamp_ns);
  GST_BUFFER_PTS(buffer) = last_ns_;
  if (info.fps_numerator != 0)
    GST_BUFFER_DURATION(buffer) = GST_SECOND * info.fps_denominator / info.fps_numerator;
  is_writing_ = false;
  const GstFlowReturn flow = gst_pad_chain(pad_.get(), buffer);
  check_bus(flow == GST_FLOW_OK ? 0 : GST_SECOND);
  if (flow != GST_FLOW_OK) throw std::runtime_error(std::string("cannot encode: ") + gst_flow_get_name(flow));
  is_writing_ = true;
}

void Encoder::finish() {
  is_writing_ = false;
  gst_pad_send_event(pad_.get(), gst_event_new_eos());
  check_bus(GST_CLOCK_TIME_NONE);
}

void Encoder::check_bus(GstClockTime timeout) const {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  const auto kinds = static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  const Owned<GstMessage> message(gst_bus_timed_pop_filtered(bus.get(), timeout, kinds));
  if (!message || GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS) return;
  throw std::runtime_error(std::string("cannot write the .mp4 file: ") + error_in(message.get())->message);
}

}  // namespace
}  // namespace fc::gst

fc::cli::Mp4Writer* framecast_make_mp4_writer() { return new fc::gst::Encoder; }
