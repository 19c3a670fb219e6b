#include "daemon/doctor/measure.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <future>

#include "core/limits.hpp"
#include "daemon/doctor/trial_camera.hpp"

namespace fc::doctor {
namespace {

constexpr size_t kFewestRuns = 3;
constexpr size_t kCopySources = 4;

// The milliseconds that each run took, in rising order.
std::vector<double> repeat_until(int64_t deadline_ns, const std::function<void()>& work) {
  std::vector<double> times;
  for (int64_t before = now_ns(); before < deadline_ns || times.size() < kFewestRuns;) {
    work();
    const int64_t after = now_ns();
    times.push_back(static_cast<double>(std::max<int64_t>(after - before, 1)) / kMillisecond);
    before = after;
  }
  std::sort(times.begin(), times.end());
  return times;
}

double median_of(const std::vector<double>& sorted) { return sorted[sorted.size() / 2]; }

struct MemorySource {
  const char* name;
  bool needs_gpu;
  std::function<std::shared_ptr<uint8_t>(size_t bytes)> allocate;
};

// Ordinary memory, and each kind that one of `plans` uses.
std::vector<MemorySource> memory_sources(const std::vector<MemoryPlan>& plans) {
  std::vector<MemorySource> sources{
      {"ordinary", false, [](size_t bytes) { return ordinary_buffer(bytes).host; }}};
  for (const MemoryKind kind : {MemoryKind::kManaged, MemoryKind::kPinned}) {
    const auto user = std::find_if(plans.begin(), plans.end(), [&](const MemoryPlan& plan) {
      return plan.input == kind || plan.private_output == kind;
    });
    if (user == plans.end()) continue;
    sources.push_back({kind == MemoryKind::kManaged ? "managed" : "pinned", true,
                       [user, kind](size_t bytes) { return user->allocate(kind, bytes).host; }});
  }
  const auto user = std::find_if(plans.begin(), plans.end(),
                                 [](const MemoryPlan& plan) { return plan.gpu && !plan.private_output; });
  if (user == plans.end()) return sources;
  sources.push_back({"registered", true, [user](size_t bytes) {
                       const auto frame = std::make_shared<FrameBuffer>(bytes);
                       frame->device_view =
                           user->gpu->register_host(frame->memory.data(), frame->memory.size());
                       return std::shared_ptr<uint8_t>(frame, frame->memory.data());
                     }});
  return sources;
}

class Bench {
 public:
  Bench(int64_t window_ns, const MemoryBudget& budget, Findings& findings)
      : window_ns_(window_ns), budget_(budget), findings_(findings) {}

  CopySpeed copy_speed(const MemorySource& source, const Sample& sample) {
    CopySpeed speed{source.name};
    const std::string what =
        "copying " + to_string(sample.output_layout.size) + " out of " + source.name + " memory";
    speed.error = attempt(what, source.needs_gpu, [&] {
      const size_t bytes = sample.output.size();
      budget_.check((kCopySources + 1) * bytes, "it", "size");
      std::vector<std::shared_ptr<uint8_t>> buffers;
      while (buffers.size() < kCopySources) {
        std::memcpy(buffers.emplace_back(source.allocate(bytes)).get(), sample.output.data(), bytes);
      }
      const Mapping target = Mapping::anonymous(bytes);
      size_t turn = 0;
      const std::vector<double> times = repeat_until(now_ns() + window_ns_ / 4, [&] {
        std::memcpy(target.data(), buffers[turn++ % buffers.size()].get(), bytes);
      });
      speed.gigabytes_per_second = static_cast<double>(bytes) / median_of(times) / 1e6;
    });
    return speed;
  }

  Timing timing(const MemoryPlan& plan, bool direct, const Sample& sample, int fps) {
    Timing timing{{plan, direct}};
    timing.camera_bytes = camera_bytes(timing.route, sample);
    const std::string what =
        "converting " + to_string(sample.input_layout.size) + " with " + name_of(timing.route);
    timing.error = attempt(what, plan.gpu != nullptr, [&] {
      budget_.check(timing.camera_bytes, "one camera", "size");
      std::deque<TrialCamera> cameras;
      do {
        cameras.emplace_back(plan, direct, sample).convert();
      } while (cameras.size() < kStreamsAtOnce && has_room(cameras.size() + 1, timing.camera_bytes));
      const std::vector<double> alone =
          repeat_until(now_ns() + window_ns_ / 2, [&] { cameras.front().convert(); });
      timing.median_ms = median_of(alone);
      timing.worst_ms = alone.back();
      timing.gpu_wait_ms = static_cast<double>(cameras.front().gpu_wait_ns()) / kMillisecond;
      run_together(cameras, timing);
      for (const TrialCamera& camera : cameras) {
        if (!camera.correct()) throw std::runtime_error("its pixels differ from the CPU's");
      }
      count_cameras(timing, fps, budget_.limit());
    });
    return timing;
  }

 private:
  // Returns why `work` gave no figure, if it did not.
  std::string attempt(const std::string& what, bool needs_gpu, const std::function<void()>& work) {
    if (needs_gpu && gpu_lost_) return "an earlier error has ended the CUDA context";
    const auto problem = [&](const std::exception& error, const char* remedy) {
      findings_.problems.push_back({"measurement", what + " failed: " + error.what(), remedy});
      return std::string(error.what());
    };
    try {
      work();
      return {};
    } catch (const OverBudget& error) {
      // A limit that suits the owner's small cameras is no fault.
      return error.by_limit ? error.what() : problem(error, "stop other programs");
    } catch (const GpuError& error) {
      gpu_lost_ = gpu_lost_ || error.sticky();
      return problem(error,
                     "stop other programs that use the GPU, and look for its driver's messages with dmesg");
    } catch (const std::exception& error) {
      return problem(error, "if it happens again, report it with the output of `framecastd doctor --json`");
    }
  }

  // Whether the limit allows `count` cameras, and the machine has memory free for the last.
  bool has_room(size_t count, size_t camera_bytes) const {
    if (count * camera_bytes > budget_.limit()) return false;
    try {
      budget_.check(camera_bytes, {}, {});
      return true;
    } catch (const OverBudget&) {
      return false;
    }
  }

  void run_together(std::deque<TrialCamera>& cameras, Timing& timing) const {
    const int64_t start = now_ns(), cpu_start = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    std::vector<std::future<size_t>> threads;
    threads.reserve(cameras.size());
    for (TrialCamera& camera : cameras) {
      threads.push_back(std::async(std::launch::async, [&camera, deadline = start + window_ns_] {
        return repeat_until(deadline, [&] { camera.convert(); }).size();
      }));
    }
    double frames = 0;
    for (std::future<size_t>& thread : threads) frames += static_cast<double>(thread.get());
    timing.streams = static_cast<int>(cameras.size());
    timing.frames_per_second = frames * kSecond / static_cast<double>(now_ns() - start);
    timing.cpu_ms = static_cast<double>(now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_start) / kMillisecond / frames;
  }

  const int64_t window_ns_;
  const MemoryBudget& budget_;
  Findings& findings_;
  bool gpu_lost_ = false;
};

}  // namespace

void count_cameras(Timing& timing, int fps, size_t memory_limit) {
  // A camera converts one frame at a time, so other cores cannot make up for a slow frame.
  const bool keeps_up = timing.median_ms * fps <= 1000;
  timing.cameras_by_speed = keeps_up ? static_cast<int>(timing.frames_per_second / fps) : 0;
  timing.cameras_by_memory =
      static_cast<int>(std::min<size_t>(memory_limit / timing.camera_bytes, INT32_MAX));
  timing.cameras = std::min({timing.cameras_by_speed, timing.cameras_by_memory, kMaxCameras});
}

void judge_gpu_waits(const std::vector<Speeds>& all, Findings& findings) {
  // Another process's turn lasts a millisecond or more, and it delays every route alike.
  constexpr double kLongWaitMs = 1;
  std::optional<double> least_ms;
  for (const Speeds& speeds : all) {
    for (const Timing& timing : speeds.timings) {
      if (!timing.route.plan.input || !timing.error.empty()) continue;
      least_ms = std::min(timing.gpu_wait_ms, least_ms.value_or(timing.gpu_wait_ms));
    }
  }
  if (least_ms.value_or(0) < kLongWaitMs) return;
  findings.notes.push_back(
      {"gpu_shared",
       "each frame waits " + fixed(*least_ms, 1) +
           " ms or more for the GPU, as it does when other processes keep that busy",
       "run them and the daemon under NVIDIA's MPS, or set backend: cpu for the cameras that must not wait"});
}

std::vector<Speeds> measure(const std::vector<MemoryPlan>& plans, const std::vector<Load>& loads,
                            int64_t window_ns, const MemoryBudget& budget, Findings& findings) {
  Bench bench(window_ns, budget, findings);
  const std::vector<MemorySource> sources = memory_sources(plans);
  std::vector<Speeds> all;
  for (const Load& load : loads) {
    const Sample sample(load.size);
    Speeds& speeds = all.emplace_back(Speeds{load});
    for (const MemorySource& source : sources) speeds.copies.push_back(bench.copy_speed(source, sample));
    for (const MemoryPlan& plan : plans) {
      if (plan.input) speeds.timings.push_back(bench.timing(plan, true, sample, load.fps));
      speeds.timings.push_back(bench.timing(plan, false, sample, load.fps));
    }
  }
  return all;
}

}  // namespace fc::doctor
