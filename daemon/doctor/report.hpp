// What framecastd doctor found. Text from outside is kept as it came; to_text() and to_json() make it safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/memory/capture_way.hpp"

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
  std::vector<std::string> services;  // those of NVIDIA's that the unit waits for, and that are installed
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
  double gpu_wait_ms = 0;              // the part of the median that was not the GPU's work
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

// One way to capture, tried with a camera's real frames.
struct WayResult {
  CaptureWay way;
  int copies = 0;
  std::string ruled_out;                 // why the daemon would not try it
  std::string failure;                   // set if there are no figures
  bool reads_proven = false;             // the GPU has read new bytes in a buffer that was filled twice
  double median_ms = 0, cpu_ms = 0;      // from a dequeued frame to RGBA
  double read_gigabytes_per_second = 0;  // of the CPU, out of these buffers; 0 for JPEG
};

struct CameraResult {
  std::string name;
  std::string trouble;  // why it could not be tried; then the rest is empty
  std::string node, mode;
  DriverTraits traits;
  std::vector<WayResult> ways;
  // These come from the frames of the chosen way.
  std::optional<double> stated_fps, measured_fps;
  std::optional<double> age_ms;  // of a frame when it is dequeued; empty if its stamp is on no known clock

  // The first that the daemon would try and that works. Null if there is none.
  const WayResult* chosen() const;
  const WayResult* find(CaptureWay way) const;
};

// Something that framecast takes for granted of a board or a driver, set against this run's findings.
struct Assumption {
  const char* code;     // a stable word for programs
  std::string subject;  // a camera's name; empty for the board
  std::string text;
  std::optional<bool> holds;  // empty if this run cannot tell
  std::string evidence;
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
  std::vector<std::string>
      open_drivers;  // of the device nodes that CUDA has opened, as /proc/devices names them
  FolderAccess folder{};
  std::vector<Speeds> speeds;
  std::vector<CameraResult> cameras;
  std::vector<Assumption> assumptions;
  Findings findings;
};

// pinned-to-registered (direct)
std::string name_of(const Route& route);

// The configuration keys that select a route. `io` belongs to each camera.
TextOptions keys_for(const Route& route);

// 3.14 for 3.14159 and 2
std::string fixed(double value, int decimals);

// Without what would tell who ran it: the name of a home folder, and the serial number in a by-id link.
std::string anonymous(const std::string& text);

// 12.6 for 12060
std::string cuda_version(int number);

std::string to_text(const Report& report);
std::string to_json(const Report& report);

}  // namespace fc::doctor
