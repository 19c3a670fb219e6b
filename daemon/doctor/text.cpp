// The report, for people.
#include "core/text.hpp"

#include <algorithm>

#include "daemon/doctor/report.hpp"

namespace fc::doctor {
namespace {

using Row = std::vector<std::string>;

// Everything passes through here, and so is made safe to print and to paste. A row's last cell does not widen
// its column.
std::string table(const std::vector<Row>& rows) {
  const auto safe = [](const std::string& cell) { return printable(anonymous(cell)); };
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], safe(row[i]).size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = safe(row[i]);
      text += i + 1 < row.size() ? cell + std::string(widths[i] + 2 - cell.size(), ' ') : cell;
    }
    text += '\n';
  }
  return text;
}

void add_gpu_rows(std::vector<Row>& rows, int index, const GpuInfo& gpu) {
  const auto yes_no = [](bool value) { return std::string(value ? "yes" : "no"); };
  rows.push_back({"GPU " + std::to_string(index), gpu.name + ", SM " + std::to_string(gpu.sm) + ", " +
                                                      format_bytes(gpu.total_bytes) + ", " +
                                                      (gpu.integrated ? "integrated" : "discrete")});
  rows.push_back({"", "driver for CUDA " + cuda_version(gpu.driver_version) + ", runtime " +
                          cuda_version(gpu.runtime_version)});
  rows.push_back({"", "managed memory: " + yes_no(gpu.managed_memory) +
                          ", concurrent managed access: " + yes_no(gpu.concurrent_managed_access) +
                          ", host registration: " + yes_no(gpu.host_register)});
}

void add_jetson_rows(std::vector<Row>& rows, const Jetson& jetson) {
  const auto known = [](const std::string& text) { return text.empty() ? "unknown" : text; };
  rows.push_back({"Jetson", known(jetson.model) + ", L4T " + known(jetson.release)});
  const std::optional<PowerMode>& mode = jetson.power_mode;
  rows.push_back(
      {"Power mode", mode ? std::to_string(mode->id) + " (" + known(mode->name) + ")" : "unknown"});
  for (const Clock& clock : jetson.clocks) {
    const std::string span = "between " + fixed(clock.min_mhz, 0) + " and " + fixed(clock.max_mhz, 0);
    rows.push_back(
        {"Clock " + clock.name, fixed(clock.current_mhz, 0) + " MHz, " + (clock.locked ? "locked" : span)});
  }
}

std::string machine_table(const Report& report) {
  std::vector<Row> rows = {
      {"framecastd", FRAMECAST_VERSION " on " + report.system},
      {"Configuration", report.config_path.empty() ? "none; using the defaults" : report.config_path},
      {"Memory",
       format_bytes(report.memory_free) + " free; memory_limit is " + format_bytes(report.memory_limit)}};
  if (report.gpu) add_gpu_rows(rows, report.gpu_index, *report.gpu);
  if (report.jetson) add_jetson_rows(rows, *report.jetson);
  rows.push_back({"Plan", (report.plan ? report.plan->name() : "none") + ": " + report.plan_reason});
  rows.push_back({"Socket folder", report.folder.path + ": " + report.folder.state});
  for (const NodeAccess& node : report.nodes) {
    const bool opened = node.state == std::string("camera");
    rows.push_back({node.path, opened ? join({node.card, node.driver, node.bus_info}) : node.state});
  }
  return table(rows);
}

std::string speed_tables(const Speeds& speeds) {
  std::vector<std::string> copies;
  for (const CopySpeed& copy : speeds.copies) {
    copies.push_back(std::string(copy.memory) + " " +
                     (copy.error.empty() ? fixed(copy.gigabytes_per_second, 1) : "-"));
  }
  const std::string text =
      table({{to_string(speeds.load.size) + " at " + std::to_string(speeds.load.fps) + " fps"},
             {"", "CPU copy out of memory, GB/s: " + join(copies)}});
  std::vector<Row> rows = {{"", "PLAN", "MS", "WORST", "STREAMS", "FRAMES/S", "CPU MS", "CAMERAS"}};
  for (const Timing& timing : speeds.timings) {
    if (!timing.error.empty()) {
      rows.push_back({"", name_of(timing.route), "no figures: " + timing.error});
      continue;
    }
    rows.push_back({"", name_of(timing.route), fixed(timing.median_ms, 2), fixed(timing.worst_ms, 2),
                    std::to_string(timing.streams), fixed(timing.frames_per_second, 0),
                    fixed(timing.cpu_ms, 2),
                    std::to_string(timing.cameras) + " (speed " + std::to_string(timing.cameras_by_speed) +
                        ", memory " + std::to_string(timing.cameras_by_memory) + ")"});
  }
  if (const Timing* fastest = speeds.fastest()) {
    std::vector<std::string> keys;
    for (const auto& [key, value] : keys_for(fastest->route)) {
      keys.push_back((key == "io" ? "each camera's " : "") + key + ": " + value);
    }
    rows.push_back({"", "Fastest: " + name_of(fastest->route) + ", with " + join(keys)});
  }
  return text + table(rows);
}

Row way_row(const WayResult& result, bool is_chosen) {
  std::string verdict = is_chosen ? "chosen" : "works";
  if (!result.ruled_out.empty()) verdict = "passed over: " + result.ruled_out;
  if (!result.failure.empty())
    return {"",
            name_of(result.way),
            std::to_string(result.copies),
            "-",
            "-",
            "-",
            "passed over: " + result.failure};
  const double read_speed = result.read_gigabytes_per_second;
  return {"",
          name_of(result.way),
          std::to_string(result.copies),
          fixed(result.median_ms, 2),
          fixed(result.cpu_ms, 2),
          read_speed > 0 ? fixed(read_speed, 1) : "-",
          verdict};
}

std::string camera_table(const CameraResult& camera) {
  if (!camera.trouble.empty())
    return table({{"Camera " + camera.name + " was not tried: " + camera.trouble}});
  std::vector<Row> rows = {{"Camera " + camera.name + ": " + camera.mode + " from " + camera.node + " (" +
                            camera.traits.name + ")"},
                           {"", "WAY", "COPIES", "MS", "CPU MS", "READ GB/S", "OUTCOME"}};
  for (const WayResult& result : camera.ways) rows.push_back(way_row(result, &result == camera.chosen()));
  return table(rows);
}

std::string assumptions_table(const std::vector<Assumption>& assumptions) {
  std::vector<Row> rows = {{"Assumptions"}};
  for (const Assumption& assumption : assumptions) {
    const char* verdict = assumption.holds == true ? "holds" : "DOES NOT HOLD";
    const std::string subject = assumption.subject.empty() ? "" : assumption.subject + ": ";
    rows.push_back({"", assumption.holds ? verdict : "unknown",
                    subject + assumption.text + " (" + assumption.evidence + ")"});
  }
  return table(rows);
}

std::string findings_table(const Findings& findings) {
  std::vector<Row> rows;
  const auto add = [&](const char* label, const std::vector<Finding>& list) {
    for (const Finding& finding : list) {
      rows.push_back({label, finding.text});
      rows.push_back({"", "Remedy: " + finding.remedy});
    }
  };
  add("Note", findings.notes);
  add("Problem", findings.problems);
  const size_t count = findings.problems.size();
  const std::string number = count == 0 ? "No" : std::to_string(count);
  rows.push_back({number + (count == 1 ? " problem found." : " problems found.")});
  return table(rows);
}

}  // namespace

std::string to_text(const Report& report) {
  std::vector<std::string> parts = {machine_table(report)};
  for (const Speeds& speeds : report.speeds) parts.push_back(speed_tables(speeds));
  parts.emplace_back(
      "MS and WORST are a frame's median and longest time for one camera. FRAMES/S is the total of STREAMS "
      "cameras\n"
      "converting flat out. CAMERAS is an estimate: the lesser of FRAMES/S over the frame rate and what\n"
      "memory_limit holds, with nothing left for capture or for subscribers' own work.\n");
  for (const CameraResult& camera : report.cameras) parts.push_back(camera_table(camera));
  if (!report.assumptions.empty()) parts.push_back(assumptions_table(report.assumptions));
  parts.push_back(findings_table(report.findings));
  return join(parts, "\n");
}

}  // namespace fc::doctor
