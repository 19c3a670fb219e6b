#include <cstdio>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "output_file.hpp"
#include "terminal.hpp"

namespace fc::cli {
namespace {

using nlohmann::json;

// A key that is absent, null or empty shows as a dash: a camera that never opened has no mode.
std::string cell(const json& object, const char* key) {
  const auto value = object.find(key);
  if (value == object.end() || value->is_null() || *value == "") return "-";
  if (value->is_string()) return value->get<std::string>();
  if (!value->is_number_float()) return value->dump();
  char text[32];
  std::snprintf(text, sizeof text, "%.4g", value->get<double>());
  return text;
}

std::string size_cell(const json& object) {
  const std::string width = cell(object, "width");
  return width == "-" || width == "0" ? "-" : width + "x" + cell(object, "height");
}

std::string dropped_cell(const json& causes) {
  std::string text;
  for (const auto& cause : causes.items()) {
    if (cause.value() != 0) text += (text.empty() ? "" : ", ") + cause.value().dump() + " " + cause.key();
  }
  return text.empty() ? "0" : text;
}

std::string latency_cell(const json& camera) {
  const json latency = camera.value("latency_us", json());
  if (latency.is_null()) return "-";
  char text[48];
  std::snprintf(text, sizeof text, "%.2f/%.2f", latency.at("p50").get<double>() / 1000,
                latency.at("p99").get<double>() / 1000);
  return text;
}

// In the largest unit of which there are at least two.
std::string duration_text(int64_t seconds) {
  constexpr int64_t kMinute = 60, kHour = 60 * kMinute, kDay = 24 * kHour;
  if (seconds >= 2 * kDay) return std::to_string(seconds / kDay) + " days";
  if (seconds >= 2 * kHour) return std::to_string(seconds / kHour) + " h";
  if (seconds >= 2 * kMinute) return std::to_string(seconds / kMinute) + " min";
  return std::to_string(seconds) + " s";
}

std::string reason_line(const std::string& name, const json& camera) {
  if (cell(camera, "reason") == "-") return {};
  return inert(name + ": " + cell(camera, "state") + " for " +
               duration_text(camera.at("seconds_in_state").get<int64_t>()) + ": " + cell(camera, "reason")) +
         "\n";
}

std::string mebibytes(const json& bytes) {
  char text[32];
  std::snprintf(text, sizeof text, "%.1f MiB", bytes.get<double>() / (1 << 20));
  return text;
}

std::string status_text(const json& status) {
  std::vector<Row> cameras, streams, subscribers;
  std::string reasons, stream_reasons;
  for (const auto& camera_entry : status.at("cameras").items()) {
    const std::string& name = camera_entry.key();
    const json& camera = camera_entry.value();
    const std::string matrix = cell(camera, "matrix");
    cameras.push_back({name, cell(camera, "state"), cell(camera, "format"), size_cell(camera),
                       matrix == "-" ? "-" : matrix + " " + cell(camera, "range"), cell(camera, "fps"),
                       latency_cell(camera), cell(camera, "frames"), dropped_cell(camera.at("dropped")),
                       cell(camera, "source")});
    reasons += reason_line(name, camera);

    for (const auto& output_entry : camera.at("outputs").items()) {
      const std::string stream = name + "/" + output_entry.key();
      const json& output = output_entry.value();
      streams.push_back({stream, cell(output, "format"), size_cell(output), cell(output, "frames"),
                         cell(output, "slots"), std::to_string(output.at("subscribers").size())});
      if (cell(output, "reason") != "-")
        stream_reasons += inert(stream + ": " + cell(output, "reason")) + "\n";
      for (const json& peer : output.at("subscribers")) {
        subscribers.push_back({cell(peer, "process"), cell(peer, "pid"), stream, cell(peer, "mode"),
                               cell(peer, "held") + "/" + cell(peer, "hold"), cell(peer, "lag"),
                               cell(peer, "skipped")});
      }
    }
  }

  const json& memory = status.at("memory");
  std::string text = inert("framecastd " + cell(status, "version") + ", back end " + cell(status, "backend") +
                           ", memory plan " + cell(status, "memory_plan") + ", " +
                           mebibytes(memory.at("used")) + " of " + mebibytes(memory.at("limit")) + " used") +
                     "\n";
  for (const std::string& section :
       {table({"CAMERA", "STATE", "FORMAT", "SIZE", "COLOUR", "FPS", "MS P50/P99", "FRAMES", "DROPPED",
               "SOURCE"},
              cameras),
        reasons, table({"STREAM", "FORMAT", "SIZE", "CONVERTED", "SLOTS", "SUBSCRIBERS"}, streams),
        stream_reasons,
        table({"SUBSCRIBER", "PID", "STREAM", "MODE", "HELD", "LAG", "SKIPPED"}, subscribers)}) {
    if (!section.empty()) text.append("\n").append(section);
  }
  return text;
}

}  // namespace

void show_status(const std::string& dir, bool as_json) {
  const json status = json::parse(framecast::status(dir));
  OutputFile output("-");
  output.write(as_json ? status.dump(2, ' ', /*ensure_ascii=*/true) + "\n" : status_text(status));
  output.close();
}

}  // namespace fc::cli
