// The daemon's real Service on a thread of the test, for tests that put a fake GPU or V4L2 behind it.
#pragma once

#include <framecast/framecast.hpp>
#include <functional>
#include <future>

#include "daemon/service/service.hpp"

namespace fc::test {

// After this a wait counts as a hang. Only a failing test spends it.
constexpr std::chrono::seconds kPatience{60};

// Throws std::runtime_error, naming `what`, if `condition` does not come true.
void wait_for(const std::function<bool()>& condition, const std::string& what);

// Removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Opens no GPU.
std::unique_ptr<Gpu> no_gpu(int index);

class Rig {
 public:
  // Throws what the daemon's start would. `video` must outlive the rig.
  explicit Rig(const std::string& yaml, const GpuOpener& open_gpu = no_gpu,
               VideoSystem& video = linux_video());
  // With a plan of the test's own making.
  Rig(const std::string& yaml, MemoryPlan plan, VideoSystem& video = linux_video());
  ~Rig();

  const std::string& dir() const { return dir_.path(); }
  Json status() const { return Json::parse(framecast::status(dir())); }
  Json camera(const std::string& name) const { return status().at("cameras").at(name); }
  // The camera's status, once it is in `state` and, if one is given, has that reason_code.
  Json wait_state(const std::string& name, const std::string& state, const std::string& code = {}) const;
  framecast::Subscriber subscribe(const std::string& stream, framecast::Options options = {}) const;
  // Waits for the main loop to end by itself, as after a sticky CUDA error. Returns what Service::run() did.
  bool wait_for_end() const;

 private:
  TempDir dir_;
  DirLock lock_;
  Event stop_;
  Service service_;
  std::shared_future<bool> result_;
};

// Throws std::runtime_error, with the camera's state, if none comes.
framecast::Frame next_frame(framecast::Subscriber& subscriber);

// For a file or a pattern. Returns once `subscriber` has had a frame of the new opening.
void restart_and_wait(const Rig& rig, const std::string& camera, framecast::Subscriber& subscriber);

}  // namespace fc::test
