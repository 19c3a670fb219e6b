#include "player.hpp"

#include <unistd.h>

#include <thread>

#include "../loans.hpp"
#include "core/time.hpp"

namespace fc::gst {
namespace {

Input input_of(const Json& job) {
  if (job.contains("pipeline")) return Input::kPipeline;
  return job.contains("file") ? Input::kFile : Input::kUrl;
}

}  // namespace

void report(const Trouble& trouble) {
  send_json(kPlayersLink,
            {{"trouble", trouble.code}, {"reason", trouble.reason}, {"detail", trouble.detail}});
}

Player::Player(const Json& job)
    : input_(input_of(job)),
      loops_(job.value("loop", false)),
      pipeline_(input_ == Input::kPipeline
                    ? pipeline_from_text(job.at("pipeline"))
                    : pipeline_for_uri(job.at(input_ == Input::kFile ? "file" : "url"))) {
  sender_.connect(UniqueFd::checked(dup(kPlayersLink), "dup"));
  const auto added =
      +[](GstBin*, GstBin*, GstElement* element, Player* player) { player->note_element(element); };
  g_signal_connect(pipeline_.whole.get(), "deep-element-added", G_CALLBACK(added), this);
  watch_sink();
}

void Player::watch_sink() {
  const auto hand_off = +[](GstElement*, GstBuffer* buffer, GstPad* pad, Player* player) {
    try {
      player->publish(buffer, pad);
    } catch (const std::exception& error) {
      report({"stream_error", "a frame cannot be published", error.what()});
    }
  };
  g_signal_connect(pipeline_.sink, "handoff", G_CALLBACK(hand_off), this);
  const auto answer = [](GstPad*, GstPadProbeInfo* info, void*) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
    allow_any_stride(query);
    return GST_PAD_PROBE_HANDLED;
  };
  const auto look_ahead = [](GstPad*, GstPadProbeInfo* info, void* self) {
    const auto& player = *static_cast<Player*>(self);
    player.announce_pause(
        -age_ns_of(GST_BASE_SINK(player.pipeline_.sink), GST_PAD_PROBE_INFO_BUFFER(info)).value_or(0));
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(GST_BASE_SINK_PAD(pipeline_.sink), GST_PAD_PROBE_TYPE_BUFFER, look_ahead, this, nullptr);
  gst_pad_add_probe(GST_BASE_SINK_PAD(pipeline_.sink), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, nullptr,
                    nullptr);
}

// A camera's MJPEG over HTTP is live, although its source does not say so. And its decoding would start only
// once megabytes had shown that there is no second stream.
void Player::note_element(GstElement* element) {
  if (std::string_view(G_OBJECT_TYPE_NAME(element)) != "GstMultipartDemux") return;
  g_object_set(element, "single-stream", TRUE, nullptr);
  if (input_ == Input::kUrl) turn_live();
}

// A live source paces itself, and each of its frames goes out as soon as it is there.
void Player::turn_live() {
  is_live_ = true;
  gst_base_sink_set_sync(GST_BASE_SINK(pipeline_.sink), FALSE);
}

// A file may show one picture for a long time, which the daemon must not take for a stall.
void Player::announce_pause(int64_t pause_ns) const {
  constexpr int64_t kShortestAnnounced = 100 * kMillisecond;
  if (!is_live_ && pause_ns >= kShortestAnnounced) send_json(kPlayersLink, {{"pause_ns", pause_ns}});
}

// A still picture would otherwise loop as fast as it decodes.
void Player::pace_if_untimed(const GstBuffer* buffer) {
  constexpr Rate kUsualRate{30, 1};
  const bool is_untimed = !GST_BUFFER_PTS_IS_VALID(buffer) || GST_BUFFER_PTS(buffer) == last_pts_;
  if (is_untimed && !is_live_)
    std::this_thread::sleep_for(std::chrono::nanoseconds(published_ns_ + kUsualRate.period_ns() - now_ns()));
  last_pts_ = GST_BUFFER_PTS(buffer);
  published_ns_ = now_ns();
}

void Player::publish(GstBuffer* buffer, GstPad* pad) {
  if (!sender_.is_connected()) return;
  Caps caps(gst_pad_get_current_caps(pad));
  if (!caps) throw std::runtime_error("it has no caps");
  if (caps != caps_ && (!caps_ || description_of(caps.get()) != description_of(caps_.get()))) {
    sender_.offer({{"offer", description_of(caps.get())},
                   {"live", is_live_.load()},
                   {"decoder", decoder_in(pipeline_.whole.get())}});
  }
  caps_ = std::move(caps);
  pace_if_untimed(buffer);
  uint8_t* loan = sender_.loan(kNever);
  const size_t bytes = fill_loan(buffer, caps_.get(), sender_.layout(), loan);
  GstBaseSink* sink = GST_BASE_SINK(pipeline_.sink);
  const GstClockTime position =
      gst_segment_to_stream_time(&sink->segment, sink->segment.format, GST_BUFFER_PTS(buffer));
  sender_.send(bytes, capture_time_ns(sink, buffer),
               GST_CLOCK_TIME_IS_VALID(position) ? static_cast<int64_t>(position) : 0);
  has_played_ = true;
  announce_pause(static_cast<int64_t>(GST_BUFFER_DURATION(buffer)));  // negative if it has none
}

bool Player::rewind() {
  return gst_element_seek_simple(pipeline_.whole.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0);
}

std::optional<Trouble> Player::handle(GstMessage* message) {
  if (gst_message_has_name(message, "missing-plugin")) {
    const char* name = gst_structure_get_string(gst_message_get_structure(message), "name");
    missing_ = name ? name : "it has no name";
  }
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_LATENCY)
    gst_bin_recalculate_latency(GST_BIN(pipeline_.whole.get()));
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) return trouble_of(message, input_, missing_);
  if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_EOS) return std::nullopt;
  const bool has_played = has_played_.exchange(false);
  if (!has_played && !caps_)
    return Trouble{input_ == Input::kFile ? "bad_file" : "stream_error", "it has no frames", ""};
  // A file in which one cannot seek is played again by the next player.
  if (loops_ && has_played && rewind()) return std::nullopt;
  return Trouble{"ended", "", ""};
}

void Player::play() {
  GstElement* whole = pipeline_.whole.get();
  const GstStateChangeReturn paused = gst_element_set_state(whole, GST_STATE_PAUSED);
  if (paused == GST_STATE_CHANGE_NO_PREROLL) turn_live();
  if (paused != GST_STATE_CHANGE_FAILURE) gst_element_set_state(whole, GST_STATE_PLAYING);

  const Owned<GstBus> bus(gst_element_get_bus(whole));
  GPollFD messages{};
  gst_bus_get_pollfd(bus.get(), &messages);
  pollfd fds[] = {{kPlayersLink, POLLRDHUP, 0}, {messages.fd, POLLIN, 0}};
  while (poll_until(fds, std::size(fds), kNever) && fds[0].revents == 0) {
    const Owned<GstMessage> message(gst_bus_pop(bus.get()));
    const std::optional<Trouble> trouble = message ? handle(message.get()) : std::nullopt;
    if (trouble) return report(*trouble);
  }
}

}  // namespace fc::gst
