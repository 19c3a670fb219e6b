#include "daemon/doctor/assumptions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "daemon/doctor/device_list.hpp"

namespace fc::doctor {
namespace {

// A TX2 is reported to read uncached memory at a sixth of the speed of ordinary memory, and managed memory at
// four fifths of it.
constexpr double kCachedShare = 0.4;
constexpr double kRateTolerance = 0.05;
constexpr int kXavierSm = 72, kThorSm = 110;

// Of a copy of the largest picture. 0 if there is no figure.
double copy_speed(const Report& report, const std::string& memory) {
  if (report.speeds.empty()) return 0;
  for (const CopySpeed& copy : report.speeds.front().copies) {
    if (copy.memory == memory) return copy.gigabytes_per_second;
  }
  return 0;
}

class Judge {
 public:
  explicit Judge(const Report& report) : report_(report) {}

  std::vector<Assumption> run() {
    if (report_.gpu && report_.gpu->integrated) judge_gpu(*report_.gpu);
    if (report_.jetson) judge_system(*report_.jetson);
    for (const CameraResult& camera : report_.cameras) {
      subject_ = camera.name;
      if (camera.trouble.empty()) judge_camera(camera);
    }
    return assumptions_;
  }

 private:
  void add(const char* code, const std::string& text, std::optional<bool> holds,
           const std::string& evidence) {
    assumptions_.push_back({code, subject_, text, holds, evidence});
  }

  void judge_caching(const char* code, const std::string& memory, bool assumed_cached, double speed) {
    const double ordinary = copy_speed(report_, "ordinary");
    const std::string text = "the CPU reads " + memory + (assumed_cached ? " cached" : " uncached");
    if (speed == 0 || ordinary == 0) return add(code, text, std::nullopt, "not measured");
    const bool is_cached = speed >= kCachedShare * ordinary;
    add(code, text, is_cached == assumed_cached,
        fixed(speed, 1) + " GB/s, against " + fixed(ordinary, 1) + " for ordinary memory");
  }

  void judge_gpu(const GpuInfo& gpu) {
    const std::string sm = "SM " + std::to_string(gpu.sm);
    add("host_register", "host memory can be registered from Xavier on",
        gpu.host_register == (gpu.sm >= kXavierSm), sm + (gpu.host_register ? " can" : " cannot"));
    add("concurrent_access", "managed memory needs attaching before Thor",
        gpu.concurrent_managed_access == (gpu.sm >= kThorSm),
        sm + (gpu.concurrent_managed_access ? " does not" : " does"));
    judge_caching("pinned_caching", "pinned memory", gpu.host_register, copy_speed(report_, "pinned"));
    judge_caching("managed_caching", "managed memory", true, copy_speed(report_, "managed"));
    const std::string sharing = gpu.share_unit != 0 ? "it can be" : "it cannot be";
    add("gpu_sharing", "the attributes tell whether memory can be exported", gpu.share_failure.empty(),
        gpu.share_failure.empty() ? sharing : gpu.share_failure);
  }

  void judge_system(const Jetson& jetson) {
    const bool has_services = !jetson.services.empty();
    add("services", "the unit can wait for NVIDIA's services", has_services,
        has_services ? join(jetson.services) : "none is installed, or this is a container");
    std::vector<std::string> shut_out;
    for (const std::string& driver : report_.open_drivers) {
      const auto admits = [&](const char* pattern) { return ::fnmatch(pattern, driver.c_str(), 0) == 0; };
      if (std::none_of(std::begin(kAllowedDevices), std::end(kAllowedDevices), admits))
        shut_out.push_back(driver);
    }
    const std::string text = "device-allow.conf admits what CUDA opens";
    if (report_.open_drivers.empty()) return add("device_list", text, std::nullopt, "it opened nothing");
    add("device_list", text, shut_out.empty(),
        shut_out.empty() ? join(report_.open_drivers) : "it lacks " + join(shut_out));
  }

  void judge_way(const CameraResult& camera, CaptureWay way, const char* code) {
    const WayResult* result = camera.find(way);
    if (!result) return;
    const std::string text =
        std::string("the driver fills ") + name_of(way) + " memory, and the GPU reads what it wrote";
    if (!camera.chosen()) return add(code, text, std::nullopt, "no way gave frames");
    if (!result->failure.empty()) return add(code, text, false, result->failure);
    if (!result->reads_proven) return add(code, text, std::nullopt, "the picture did not change");
    add(code, text, true, "a buffer was filled twice");
  }

  void judge_timing(const CameraResult& camera) {
    const std::string age = camera.age_ms
                                ? "a frame is " + fixed(*camera.age_ms, 1) + " ms old when it is dequeued"
                                : "the stamps are not near the present";
    add("timestamps", "the driver's clock is known", camera.age_ms.has_value(), age);
    if (!camera.stated_fps || !camera.measured_fps) return;
    add("rate", "frames come at " + format_number(*camera.stated_fps) + " fps",
        std::abs(*camera.measured_fps / *camera.stated_fps - 1) < kRateTolerance,
        fixed(*camera.measured_fps, 1) + " were measured");
    // Tegra stamps the start of a frame, which then takes up to one period to arrive.
    constexpr double kMostPeriods = 1.5;
    if (camera.traits.name == "tegra-video" && camera.age_ms)
      add("low_latency", "a frame is handed over as it ends",
          *camera.age_ms < kMostPeriods * 1000 / *camera.measured_fps, age);
  }

  void judge_camera(const CameraResult& camera) {
    judge_way(camera, CaptureWay::kManaged, "managed_capture");
    judge_way(camera, CaptureWay::kPinned, "pinned_capture");
    judge_way(camera, CaptureWay::kRegistered, "registered_capture");
    const WayResult* own = camera.find(CaptureWay::kOwn);
    // Elsewhere the figure would only set memory against the CPU's last cache.
    if (own && report_.jetson)
      judge_caching("driver_caching", "the driver's own buffers", !camera.traits.own_buffers_uncached,
                    own->read_gigabytes_per_second);
    if (camera.chosen()) judge_timing(camera);
  }

  const Report& report_;
  std::string subject_;
  std::vector<Assumption> assumptions_;
};

}  // namespace

std::vector<Assumption> judge_assumptions(const Report& report) { return Judge(report).run(); }

}  // namespace fc::doctor
