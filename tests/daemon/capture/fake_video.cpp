#include "tests/daemon/capture/fake_video.hpp"

#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

std::string node_path(int number) { return "/dev/video" + std::to_string(number); }

}  // namespace

class FakeNode final : public VideoNode {
 public:
  explicit FakeNode(std::shared_ptr<FakeCamera> camera) : camera_(std::move(camera)) {}
  ~FakeNode() override {
    camera_->change([](FakeState& state) { --state.open_now; });
  }

  int ioctl(unsigned long request, void* argument) override {
    if (camera_->state().blocked == request) {
      camera_->change([](FakeState& state) { ++state.waiting_in_call; });
      wait_for([&] { return camera_->state().blocked != request; }, "the test to unblock a call");
    }
    const std::lock_guard lock(camera_->mutex_);
    return camera_->ioctl(request, argument);
  }

  std::shared_ptr<uint8_t> map(size_t /*bytes*/, int64_t offset) override {
    const std::lock_guard lock(camera_->mutex_);
    const std::shared_ptr<GuardedMemory> memory = camera_->own_buffers_.at(offset);
    return {memory, memory->cpu_view()};
  }

  std::optional<int> index() const override { return camera_->state().node_index; }

  std::optional<int> wait(const Event& stop, int64_t deadline_ns) override {
    for (;;) {
      if (stop.wait_until(0)) return std::nullopt;
      camera_->wake_.clear();
      if (const int found = events()) return found;
      pollfd fds[] = {{stop.fd(), POLLIN, 0}, {camera_->wake_.fd(), POLLIN, 0}};
      if (!poll_until(fds, std::size(fds), deadline_ns)) return 0;
    }
  }

 private:
  int events() const {
    const std::lock_guard lock(camera_->mutex_);
    const FakeState& state = camera_->state_;
    if (state.unplugged) return POLLERR | POLLHUP;
    return (camera_->done_.empty() ? 0 : POLLIN) | (state.has_events && state.event_pending ? POLLPRI : 0);
  }

  const std::shared_ptr<FakeCamera> camera_;
};

FramePump::FramePump(std::shared_ptr<FakeCamera> camera, Shot shot)
    : thread_([this, camera = std::move(camera), shot = std::move(shot)]() mutable {
        constexpr int64_t kPause = 3 * kMillisecond;
        for (uint32_t sequence = 0; !stop_.wait_until(now_ns() + kPause); ++sequence) {
          shot.sequence = sequence;
          shot.luma = luma_of(sequence);
          camera->try_push({shot});
        }
      }) {}

FramePump::~FramePump() {
  stop_.set();
  thread_.join();
}

std::shared_ptr<FakeCamera> FakeVideo::plug(int number, std::shared_ptr<FakeCamera> camera) {
  if (camera) {
    // Descriptors from before stay dead, as in the kernel.
    wait_for([&] { return camera->state().open_now == 0; }, "the old node to be closed");
  } else {
    camera = std::make_shared<FakeCamera>();
    camera->state_.bus_info = "fake:" + std::to_string(number);
  }
  camera->change([](FakeState& state) { state.unplugged = false; });
  const std::lock_guard lock(mutex_);
  return cameras_[node_path(number)] = camera;
}

void FakeVideo::unplug(const std::shared_ptr<FakeCamera>& camera) {
  const std::lock_guard lock(mutex_);
  for (auto at = cameras_.begin(); at != cameras_.end();)
    at = at->second == camera ? cameras_.erase(at) : std::next(at);
  camera->change([&](FakeState& state) {
    state.unplugged = true;
    camera->stream_off();
  });
}

void FakeVideo::link(const std::string& path, int number) {
  const std::lock_guard lock(mutex_);
  links_[path] = node_path(number);
}

std::vector<std::string> FakeVideo::links() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> paths;
  paths.reserve(links_.size());
  for (const auto& entry : links_) paths.push_back(entry.first);
  return paths;
}

std::string FakeVideo::resolve(const std::string& path) {
  const std::lock_guard lock(mutex_);
  std::string target = links_.count(path) != 0 ? links_[path] : path;
  if (cameras_.count(target) == 0) throw_errno(path, ENOENT);
  return target;
}

std::unique_ptr<VideoNode> FakeVideo::open(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (cameras_.count(path) == 0) throw_errno(path, ENOENT);
  cameras_[path]->change([&](FakeState& state) {
    ++state.opens;
    if (state.errors.count(0) != 0) throw_errno(path, state.errors[0]);
    ++state.open_now;
  });
  return std::make_unique<FakeNode>(cameras_[path]);
}

std::vector<std::string> FakeVideo::nodes() {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> paths;
  paths.reserve(cameras_.size());
  for (const auto& entry : cameras_) paths.push_back(entry.first);
  return paths;
}

}  // namespace fc::test
