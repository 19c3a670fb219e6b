#include "metrics.hpp"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <vector>

namespace fc::web {
namespace {

using nlohmann::json;

struct Family {
  const char *name, *type, *help;
};

// Null for a key that an older daemon lacks.
const json& member(const json& object, const char* key) {
  static const json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

std::string text_of(const json& object, const char* key) {
  const json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

// With a comma in front.
std::string label(const char* name, const std::string& value) {
  std::string text = std::string(",") + name + "=\"";
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

// The format wants the series of a family together.
class Exposition {
 public:
  void add(const Family& family, const std::string& labels, double value) {
    const std::string name = std::string("framecast_") + family.name;
    std::string& text = families_[name];
    if (text.empty())
      text = "# HELP " + name + " " + family.help + "\n# TYPE " + name + " " + family.type + "\n";
    char number[32];
    std::snprintf(number, sizeof number, " %.15g\n", value);
    text += name + (labels.empty() ? "" : "{" + labels.substr(1) + "}") + number;
  }

  // What is not known has no series.
  void add_known(const Family& family, const std::string& labels, const json& value, double unit = 1) {
    if (value.is_boolean()) add(family, labels, value.get<bool>());
    if (value.is_number()) add(family, labels, value.get<double>() * unit);
  }

  // One series for each choice, of which the present one is 1.
  void add_choice(const Family& family, const std::string& labels, const char* key,
                  std::vector<std::string> choices, const std::string& present) {
    if (std::count(choices.begin(), choices.end(), present) == 0) choices.push_back(present);
    for (const std::string& choice : choices) add(family, labels + label(key, choice), choice == present);
  }

  std::string text() const {
    std::string all;
    for (const auto& family : families_) all += family.second;
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

void add_outputs(Exposition& out, const std::string& of_camera, const json& outputs) {
  double subscribers = 0, requested = 0, lag = 0;
  for (const auto& entry : outputs.items()) {
    const json& output = entry.value();
    const json& peers = member(output, "subscribers");
    subscribers += peers.size();
    for (const json& peer : peers) lag = std::max(lag, peer.at("lag").get<double>());
    // Each requested output has a new name, which would make series without end.
    if (output.at("requested").get<bool>()) {
      ++requested;
      continue;
    }
    const std::string labels = of_camera + label("output", entry.key());
    out.add_known({"output_frames_total", "counter", "Frames converted for a configured output."}, labels,
                  member(output, "frames"));
    out.add({"output_subscribers", "gauge", "Subscribers of a configured output."}, labels, peers.size());
    out.add({"output_failing", "gauge", "1 if the output can give no frames although its camera may."},
            labels, !text_of(output, "reason").empty());
  }
  out.add({"camera_subscribers", "gauge", "Subscribers of all of the camera's outputs."}, of_camera,
          subscribers);
  out.add({"camera_requested_outputs", "gauge", "Outputs that subscribers asked for."}, of_camera, requested);
  out.add({"camera_subscriber_lag_frames", "gauge", "How far behind the camera's slowest subscriber is."},
          of_camera, lag);
}

void add_camera(Exposition& out, const std::string& labels, const json& camera) {
  static constexpr std::pair<const char*, Family> kPlain[] = {
      {"width", {"camera_width_pixels", "gauge", "The width of the captured picture."}},
      {"height", {"camera_height_pixels", "gauge", "The height of the captured picture."}},
      {"fps", {"camera_frames_per_second", "gauge", "The measured rate of capture."}},
      {"frames", {"camera_frames_total", "counter", "Frames captured."}},
      {"outputs_dropped",
       {"camera_output_dropped_frames_total", "counter", "Frames that costly outputs have missed."}},
      {"subscribers_skipped",
       {"camera_subscriber_skipped_frames_total", "counter", "Frames that subscribers did not take."}},
      {"reconnects",
       {"camera_reconnects_total", "counter", "Times that the camera has come back to streaming."}},
      {"seconds_in_state", {"camera_state_age_seconds", "gauge", "Time since the state last changed."}},
      {"seconds_since_frame", {"camera_frame_age_seconds", "gauge", "Time since the last good frame."}},
      {"on_demand", {"camera_on_demand", "gauge", "1 if the camera is open only while it has subscribers."}},
      {"stuck", {"camera_stuck", "gauge", "1 if its thread has not come back from a driver or CUDA call."}},
  };
  for (const auto& [key, family] : kPlain) out.add_known(family, labels, member(camera, key));

  std::string described = labels;
  for (const char* key : {"source", "device", "format"}) described += label(key, text_of(camera, key));
  out.add({"camera_info", "gauge", "The camera's source, the node that it resolved to, and its format."},
          described, 1);
  out.add_choice({"camera_state", "gauge", "1 for the camera's present state."}, labels, "state",
                 {"idle", "starting", "streaming", "no_signal", "offline"}, text_of(camera, "state"));
  if (const std::string code = text_of(camera, "reason_code"); !code.empty()) {
    out.add({"camera_reason_info", "gauge", "Why the camera gives no frames."},
            labels + label("reason_code", code), 1);
  }
  if (const std::string picture = text_of(camera, "picture"); !picture.empty()) {
    out.add_choice({"camera_picture", "gauge", "1 for what the picture check sees."}, labels, "picture",
                   {"ok", "black", "frozen"}, picture);
  }
  out.add({"camera_warnings", "gauge", "Settings of the camera that did not take effect."}, labels,
          member(camera, "warnings").size());
  for (const auto& cause : member(camera, "dropped").items()) {
    out.add_known({"camera_dropped_frames_total", "counter", "Frames lost, by cause."},
                  labels + label("cause", cause.key()), cause.value());
  }
  const auto add_times = [&](const char* name, const char* help, const char* times) {
    for (const auto& [key, quantile] :
         {std::pair("p50", "0.5"), std::pair("p99", "0.99"), std::pair("max", "1")}) {
      out.add_known({name, "summary", help}, labels + label("quantile", quantile),
                    member(member(camera, times), key), 1e-6);
    }
  };
  add_times("camera_latency_seconds", "From dequeue to publication, over the last 1000 frames converted.",
            "latency_us");
  add_times("camera_gpu_work_seconds", "The GPU's own time for a frame, over the last 100 that were timed.",
            "gpu_work_us");
  add_times("camera_gpu_wait_seconds", "The wait for the GPU beyond that, over the same frames.",
            "gpu_wait_us");
  add_outputs(out, labels, member(camera, "outputs"));
}

}  // namespace

std::string metrics_text(const Status& status) {
  Exposition out;
  out.add({"up", "gauge", "1 if the daemon answered."}, "", status.error.empty());
  if (!status.error.empty()) return out.text();

  const json daemon = json::parse(status.json);
  std::string described;
  for (const char* key : {"version", "backend", "memory_plan"}) described += label(key, text_of(daemon, key));
  out.add({"daemon_info", "gauge", "The daemon's version, back end and memory plan."}, described, 1);
  const json& memory = member(daemon, "memory");
  out.add_known({"memory_used_bytes", "gauge", "Memory in all rings."}, "", member(memory, "used"));
  out.add_known({"memory_limit_bytes", "gauge", "The most that all rings may take."}, "",
                member(memory, "limit"));
  for (const auto& camera : member(daemon, "cameras").items()) {
    add_camera(out, label("camera", camera.key()), camera.value());
  }
  return out.text();
}

}  // namespace fc::web
