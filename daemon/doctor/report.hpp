// What framecastd doctor found. Text from outside is kept as it came; to_text() and to_json() make it safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/memory/plan.hpp"

namespace fc::doctor {

struct Finding {
  const char* code;  // a stable word for programs
  std::string text, remedy;
};

struct Findings {
  std::vector<Finding> problems;
  std::vector<Finding> notes;  // may be as the owner wants, so they leave the exit status alone
};

struct PowerMode {
  int id = 0;
  std::string name;
};

struct Clock {
  std::string name;
  double current_mhz = 0, min_mhz = 0, max_mhz = 0;
  bool locked = false;
};

struct Jetson {
  std::string model, release;
  std::optional<PowerMode> power_mode;
  std::vector<Clock> clocks;
};

struct NodeAccess {
  std::string path;
  const char* state = "camera";  // or the reason_code that a camera on this node would have
  std::string card, driver, bus_info;
};

struct FolderAccess {
  std::string path;
  const char* state;  // serving, ready or unusable
};

// A camera to measure with: UYVY in, RGBA out.
struct Load {
  Size size;
  int fps = 0;
};

// One way to convert.
struct Route {
  PlanShape plan;
  bool direct = false;  // the kernel reads the capture buffers, with no copy in
};

struct CopySpeed {
  const char* memory;
  double gigabytes_per_second = 0;
  std::string error;  // set if there is no figure
};

struct Timing {
  Route route;
  double median_ms = 0, worst_ms = 0;  // a frame of one camera alone
  int streams = 0;                     // cameras that ran at once for the next two
  double frames_per_second = 0, cpu_ms = 0;
  size_t camera_bytes = 0;
  int cameras_by_speed = 0, cameras_by_memory = 0, cameras = 0;
  std::string error;  // set if there are no times
};

struct Speeds {
  Load load;
  std::vector<CopySpeed> copies;
  std::vector<Timing> timings;

  // The one with the most frames a second. Null if all failed.
  const Timing* fastest() const;
};

struct Report {
  std::string system, config_path;
  size_t memory_limit = 0, memory_free = 0;
  int gpu_index = 0;
  std::optional<GpuInfo> gpu;
  std::optional<PlanShape> plan;  // empty if the daemon would not start
  std::string plan_reason;
  std::optional<Jetson> jetson;
  std::vector<NodeAccess> nodes;
  FolderAccess folder{};
  std::vector<Speeds> speeds;
  Findings findings;
};

// pinned-to-registered (direct)
std::string name_of(const Route& route);

// The configuration keys that select a route. `io` belongs to each camera.
TextOptions keys_for(const Route& route);

// 12.6 for 12060
std::string cuda_version(int number);

std::string to_text(const Report& report);
std::string to_json(const Report& report);

}  // namespace fc::doctor
