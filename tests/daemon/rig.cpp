#include "tests/daemon/rig.hpp"

#include <spdlog/spdlog.h>

#include <filesystem>

namespace fc::test {
namespace {

// Made before any thread starts. ThreadSanitizer cannot see how libspdlog guards its first use.
[[maybe_unused]] const spdlog::logger* const kLogger = spdlog::default_logger_raw();

Config parse_test_config(const std::string& yaml) { return parse_config(yaml, "/tmp/test.yaml"); }

}  // namespace

void wait_for(const std::function<bool()>& condition, const std::string& what) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("gave up waiting for " + what);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TempDir::TempDir() : path_("/tmp/fc-XXXXXX") {
  if (!::mkdtemp(path_.data())) throw_errno("mkdtemp");
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::unique_ptr<Gpu> no_gpu(int /*index*/) { throw GpuError("this test has no GPU"); }

Rig::Rig(const std::string& yaml, const GpuOpener& open_gpu, VideoSystem& video)
    : Rig(yaml, choose_plan(parse_test_config(yaml), open_gpu), video) {}

Rig::Rig(const std::string& yaml, MemoryPlan plan, VideoSystem& video)
    : lock_(dir_.path()),
      service_(parse_test_config(yaml), lock_, std::move(plan), video),
      result_(std::async(std::launch::async, [this] { return service_.run(stop_.fd()); })) {}

Rig::~Rig() {
  stop_.set();
  result_.wait();
}

Json Rig::wait_state(const std::string& name, const std::string& state, const std::string& code) const {
  Json found;
  try {
    wait_for(
        [&] {
          found = camera(name);
          return found.at("state") == state && (code.empty() || found.at("reason_code") == code);
        },
        name + " to be " + state + " " + code);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string(error.what()) + ": " + found.dump());
  }
  return found;
}

framecast::Subscriber Rig::subscribe(const std::string& stream, framecast::Options options) const {
  return framecast::Subscriber(stream, options.set("dir", dir()));
}

bool Rig::wait_for_end() const {
  if (result_.wait_for(kPatience) != std::future_status::ready)
    throw std::runtime_error("the service still runs");
  return result_.get();
}

framecast::Frame next_frame(framecast::Subscriber& subscriber) {
  if (std::optional<framecast::Frame> frame = subscriber.next(kPatience)) return std::move(*frame);
  const framecast::State state = subscriber.state();
  throw std::runtime_error("no frame came; the camera is " + state.name + ": " + state.reason);
}

// A file or a pattern counts its ticks from the opening.
void restart_and_wait(const Rig& rig, const std::string& camera, framecast::Subscriber& subscriber) {
  const auto opened_ns = [&] {
    const framecast_frame_info info = next_frame(subscriber).info();
    return info.timestamp_ns -
           static_cast<int64_t>(info.driver_sequence) * kSecond * info.fps_denominator / info.fps_numerator;
  };
  const int64_t asked_ns = now_ns();
  framecast::restart(camera, rig.dir());
  wait_for([&] { return opened_ns() > asked_ns; }, "a frame of the new opening");
}

}  // namespace fc::test
