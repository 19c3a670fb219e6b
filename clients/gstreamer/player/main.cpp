// framecast-player: the daemon's child for one camera. It reads its job from the link that it inherits, and
// publishes what GStreamer makes of that. It ends after any trouble, and when the daemon hangs up.
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>

#include "../caps.hpp"
#include "../loans.hpp"
#include "core/time.hpp"
#include "ipc/client/frame_sender.hpp"
#include "pipeline.hpp"

namespace fc::gst {
namespace {

// CUDA's driver opens its devices without close-on-exec.
void close_inherited_descriptors() {
  std::vector<int> numbers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    numbers.push_back(std::stoi(entry.path().filename()));
  for (const int number : numbers) {
    if (number > kPlayersLink) close(number);
  }
}

void report(const Trouble& trouble) {
  send_json(kPlayersLink,
            {{"trouble", trouble.code}, {"reason", trouble.reason}, {"detail", trouble.detail}});
}

class Player {
 public:
  explicit Player(const Json& job);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player() { gst_element_set_state(pipeline_.whole.get(), GST_STATE_NULL); }

  // Returns when it has reported trouble, or the daemon has hung up.
  void play();

 private:
  std::optional<Trouble> handle(GstMessage* message);
  bool rewind();
  void publish(GstBuffer* buffer, GstPad* pad);

  const Input input_;
  const bool loops_;
  const Pipeline pipeline_;
  std::atomic<bool> is_live_{false}, has_played_{false};
  std::string missing_;
  // These belong to the sink's thread.
  FrameSender sender_;
  Caps caps_;
};

Input input_of(const Json& job) {
  if (job.contains("pipeline")) return Input::kPipeline;
  return job.contains("file") ? Input::kFile : Input::kUrl;
}

Player::Player(const Json& job)
    : input_(input_of(job)),
      loops_(job.value("loop", false)),
      pipeline_(input_ == Input::kPipeline
                    ? pipeline_from_text(job.at("pipeline"))
                    : pipeline_for_uri(job.at(input_ == Input::kFile ? "file" : "url"))) {
  sender_.connect(UniqueFd::checked(dup(kPlayersLink), "dup"));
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
  gst_pad_add_probe(GST_BASE_SINK_PAD(pipeline_.sink), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, nullptr,
                    nullptr);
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
  uint8_t* loan = sender_.loan(kNever);
  const size_t bytes = fill_loan(buffer, caps_.get(), sender_.layout(), loan);
  GstBaseSink* sink = GST_BASE_SINK(pipeline_.sink);
  const GstClockTime position =
      gst_segment_to_stream_time(&sink->segment, sink->segment.format, GST_BUFFER_PTS(buffer));
  sender_.send(bytes, capture_time_ns(sink, buffer),
               GST_CLOCK_TIME_IS_VALID(position) ? static_cast<int64_t>(position) : 0);
  has_played_ = true;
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
  // A live source paces itself, and each of its frames goes out as soon as it is there.
  is_live_ = paused == GST_STATE_CHANGE_NO_PREROLL;
  gst_base_sink_set_sync(GST_BASE_SINK(pipeline_.sink), !is_live_);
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

}  // namespace
}  // namespace fc::gst

int main() try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  fc::gst::close_inherited_descriptors();
  const fc::Json job = fc::receive_message(fc::kPlayersLink).value().json;
  gst_init(nullptr, nullptr);
  fc::gst::Player(job).play();
  return 0;
} catch (const fc::gst::Trouble& trouble) {
  fc::gst::report(trouble);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "framecast-player: %s; only framecastd runs this program\n", error.what());
  return 1;
}
