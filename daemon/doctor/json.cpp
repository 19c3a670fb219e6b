// The report, for programs and bug reports. Keys are only ever added.
#include <cmath>
#include <nlohmann/json.hpp>

#include "daemon/doctor/report.hpp"

namespace fc::doctor {
namespace {

using Json = nlohmann::json;

double rounded(double value) { return std::round(value * 1000) / 1000; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(anonymous(text)); }

template <class Item, class Describe>
Json list_of(const std::vector<Item>& items, Describe describe) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(describe(item));
  return list;
}

Json finding_json(const Finding& finding) {
  return {{"code", finding.code}, {"text", anonymous(finding.text)}, {"remedy", anonymous(finding.remedy)}};
}

Json gpu_json(int index, const GpuInfo& gpu) {
  return {{"index", index},
          {"name", gpu.name},
          {"sm", gpu.sm},
          {"memory", gpu.total_bytes},
          {"cuda_driver", cuda_version(gpu.driver_version)},
          {"cuda_runtime", cuda_version(gpu.runtime_version)},
          {"integrated", gpu.integrated},
          {"managed_memory", gpu.managed_memory},
          {"concurrent_managed_access", gpu.concurrent_managed_access},
          {"host_register", gpu.host_register},
          {"shares_memory", gpu.share_unit != 0}};
}

Json clock_json(const Clock& clock) {
  return {{"name", clock.name},
          {"mhz", clock.current_mhz},
          {"min_mhz", clock.min_mhz},
          {"max_mhz", clock.max_mhz},
          {"locked", clock.locked}};
}

Json jetson_json(const Jetson& jetson) {
  const std::optional<PowerMode>& mode = jetson.power_mode;
  return {{"model", text_or_null(jetson.model)},
          {"l4t", text_or_null(jetson.release)},
          {"power_mode", mode ? Json{{"id", mode->id}, {"name", text_or_null(mode->name)}} : Json()},
          {"clocks", list_of(jetson.clocks, clock_json)}};
}

Json node_json(const NodeAccess& node) {
  return {{"path", node.path},
          {"state", node.state},
          {"card", text_or_null(node.card)},
          {"driver", text_or_null(node.driver)},
          {"bus_info", text_or_null(node.bus_info)}};
}

Json copy_json(const CopySpeed& copy) {
  return {{"memory", copy.memory},
          {"gb_per_s", copy.error.empty() ? Json(rounded(copy.gigabytes_per_second)) : Json()},
          {"error", text_or_null(copy.error)}};
}

Json timing_json(const Timing& timing) {
  const auto figure = [&](auto value) { return timing.error.empty() ? Json(value) : Json(); };
  Json keys;
  for (const auto& [key, value] : keys_for(timing.route)) keys[key] = value;
  return {{"memory_plan", timing.route.plan.name()},
          {"copy_in", timing.route.plan.input && !timing.route.direct},
          {"config", keys},
          {"median_ms", figure(rounded(timing.median_ms))},
          {"worst_ms", figure(rounded(timing.worst_ms))},
          {"gpu_wait_ms", timing.route.plan.input ? figure(rounded(timing.gpu_wait_ms)) : Json()},
          {"streams", figure(timing.streams)},
          {"frames_per_s", figure(rounded(timing.frames_per_second))},
          {"cpu_ms", figure(rounded(timing.cpu_ms))},
          {"camera_bytes", timing.camera_bytes},
          {"cameras", figure(timing.cameras)},
          {"cameras_by_speed", figure(timing.cameras_by_speed)},
          {"cameras_by_memory", figure(timing.cameras_by_memory)},
          {"error", text_or_null(timing.error)}};
}

Json speeds_json(const Speeds& speeds) {
  const Timing* fastest = speeds.fastest();
  return {{"width", speeds.load.size.width},
          {"height", speeds.load.size.height},
          {"fps", speeds.load.fps},
          {"copies", list_of(speeds.copies, copy_json)},
          {"plans", list_of(speeds.timings, timing_json)},
          {"fastest", fastest ? timing_json(*fastest) : Json()}};
}

Json figure_or_null(std::optional<double> value) { return value ? Json(rounded(*value)) : Json(); }

Json way_json(const WayResult& result) {
  const auto figure = [&](double value) { return result.failure.empty() ? Json(rounded(value)) : Json(); };
  const double read_speed = result.read_gigabytes_per_second;
  return {{"way", name_of(result.way)},
          {"copies", result.copies},
          {"ruled_out", text_or_null(result.ruled_out)},
          {"error", text_or_null(result.failure)},
          {"reads_proven", result.reads_proven},
          {"median_ms", figure(result.median_ms)},
          {"cpu_ms", figure(result.cpu_ms)},
          {"read_gb_per_s", read_speed > 0 ? figure(read_speed) : Json()}};
}

Json camera_json(const CameraResult& camera) {
  return {{"name", camera.name},
          {"error", text_or_null(camera.trouble)},
          {"node", text_or_null(camera.node)},
          {"driver", text_or_null(camera.traits.name)},
          {"mode", text_or_null(camera.mode)},
          {"chosen", camera.chosen() ? Json(name_of(camera.chosen()->way)) : Json()},
          {"ways", list_of(camera.ways, way_json)},
          {"stated_fps", figure_or_null(camera.stated_fps)},
          {"measured_fps", figure_or_null(camera.measured_fps)},
          {"age_ms", figure_or_null(camera.age_ms)}};
}

Json assumption_json(const Assumption& assumption) {
  return {{"code", assumption.code},
          {"camera", text_or_null(assumption.subject)},
          {"text", assumption.text},
          {"holds", assumption.holds ? Json(*assumption.holds) : Json()},
          {"evidence", anonymous(assumption.evidence)}};
}

}  // namespace

std::string to_json(const Report& report) {
  const Json json = {{"version", FRAMECAST_VERSION},
                     {"system", report.system},
                     {"config_file", report.config_path.empty() ? Json() : Json(report.config_path)},
                     {"memory", {{"limit", report.memory_limit}, {"free", report.memory_free}}},
                     {"gpu", report.gpu ? gpu_json(report.gpu_index, *report.gpu) : Json()},
                     {"backend", report.plan ? Json(report.plan->backend()) : Json()},
                     {"memory_plan", report.plan ? Json(report.plan->name()) : Json()},
                     {"reason", report.plan_reason},
                     {"jetson", report.jetson ? jetson_json(*report.jetson) : Json()},
                     {"video_nodes", list_of(report.nodes, node_json)},
                     {"socket_folder", {{"path", report.folder.path}, {"state", report.folder.state}}},
                     {"measurements", list_of(report.speeds, speeds_json)},
                     {"cameras", list_of(report.cameras, camera_json)},
                     {"assumptions", list_of(report.assumptions, assumption_json)},
                     {"notes", list_of(report.findings.notes, finding_json)},
                     {"problems", list_of(report.findings.problems, finding_json)}};
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace fc::doctor
