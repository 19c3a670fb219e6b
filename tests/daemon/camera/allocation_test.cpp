// Our code allocates nothing from the dequeue to the release of a frame. This program replaces operator new,
// which is all that our code uses; libzmq's malloc for each handle is not counted, nor are the fakes.
#include <gmock/gmock.h>
#include <sys/prctl.h>

#include "tests/daemon/capture/fake_video.hpp"
#include "tests/daemon/gpu/jetson_model.hpp"
#include "tests/daemon/rig.hpp"

namespace fc::test {
namespace {

std::atomic<bool> counting{false};
std::atomic<int> allocations{0};
thread_local bool is_subscriber = false;
thread_local bool in_fake = false;

bool on_frame_path() {
  char name[16] = {};
  ::prctl(PR_GET_NAME, name);
  const std::string_view thread = name;
  return !in_fake && (is_subscriber || thread == "cam" || thread == "lane" || thread == "bands");
}

struct Uncounted {
  Uncounted() { in_fake = true; }
  Uncounted(const Uncounted&) = delete;
  Uncounted& operator=(const Uncounted&) = delete;
  ~Uncounted() { in_fake = false; }
};

struct UncountedGpu : ForwardingGpu {
  using ForwardingGpu::ForwardingGpu;
  // The model's streams are threads, which take the name of the camera that makes them.
  Stream create_stream(Priority priority) override {
    return std::async(std::launch::async,
                      [&] {
                        ::prctl(PR_SET_NAME, "model");
                        return ForwardingGpu::create_stream(priority);
                      })
        .get();
  }
  void attach(const Stream& stream, uint8_t* managed, Owner owner) override {
    const Uncounted fake;
    ForwardingGpu::attach(stream, managed, owner);
  }
  void copy(const Stream& stream, const ConstImage& from, const Image& to) override {
    const Uncounted fake;
    ForwardingGpu::copy(stream, from, to);
  }
  void launch(const Stream& stream, const Job& job) override {
    const Uncounted fake;
    ForwardingGpu::launch(stream, job);
  }
  void synchronize(const Stream& stream) override {
    const Uncounted fake;
    ForwardingGpu::synchronize(stream);
  }
};

// A camera that has a frame whenever it is waited for.
class EndlessNode final : public VideoNode {
 public:
  EndlessNode(std::unique_ptr<VideoNode> inner, FakeCamera& camera)
      : inner_(std::move(inner)), camera_(camera) {}
  int ioctl(unsigned long request, void* argument) override {
    const Uncounted fake;
    return inner_->ioctl(request, argument);
  }
  std::shared_ptr<uint8_t> map(size_t bytes, int64_t offset) override { return inner_->map(bytes, offset); }
  std::optional<int> index() const override { return inner_->index(); }
  std::optional<int> wait(const Event& stop, int64_t deadline_ns) override {
    const Uncounted fake;
    stop.wait_until(now_ns() + 2 * kMillisecond);
    luma_ = luma_ % 200 + 35;
    camera_.try_push({Shot{luma_}});
    return inner_->wait(stop, deadline_ns);
  }

 private:
  const std::unique_ptr<VideoNode> inner_;
  FakeCamera& camera_;
  uint8_t luma_ = 0;
};

class EndlessVideo final : public VideoSystem {
 public:
  std::string resolve(const std::string& path) override { return inner_.resolve(path); }
  std::unique_ptr<VideoNode> open(const std::string& path) override {
    return std::make_unique<EndlessNode>(inner_.open(path), *camera_);
  }
  std::vector<std::string> nodes() override { return inner_.nodes(); }

 private:
  FakeVideo inner_;
  const std::shared_ptr<FakeCamera> camera_ = inner_.plug(0);
};

// Over more than a second, so that the picture check and the count of the rate have their turns.
int allocations_while_streaming(const Rig& rig, const std::vector<framecast::Options>& wishes) {
  std::vector<framecast::Subscriber> subscribers;
  subscribers.reserve(wishes.size());
  // One that attached earlier would have to fetch each buffer at its first use.
  rig.wait_state("cam", "streaming");
  for (const framecast::Options& options : wishes) subscribers.push_back(rig.subscribe("cam", options));
  const auto take_frames = [&](int rounds, int64_t until_ns) {
    for (int round = 0; round < rounds || now_ns() < until_ns; ++round) {
      for (framecast::Subscriber& subscriber : subscribers) next_frame(subscriber);
    }
  };
  take_frames(10, 0);
  allocations = 0;
  is_subscriber = counting = true;
  take_frames(20, now_ns() + 1100 * kMillisecond);
  is_subscriber = counting = false;
  return allocations;
}

std::vector<framecast::Options> varied_wishes() {
  return {{{"spin", "true"}},
          {{"format", "raw"}, {"mode", "ordered"}},
          {{"format", "rgb_planar_f16"}, {"size", "32x32"}, {"fit", "letterbox"}, {"fps", "40"}}};
}

TEST(Allocation, TheCountSeesACopyAndAReopening) {
  const Rig rig("cameras: {cam: {pattern: bars, size: 64x48}}");
  framecast::Subscriber subscriber = rig.subscribe("cam");
  const framecast::Frame frame = next_frame(subscriber);
  allocations = 0;
  is_subscriber = counting = true;
  const framecast::Frame copy = frame.copy();
  is_subscriber = counting = false;
  EXPECT_GT(allocations.exchange(0), 0);
  counting = true;
  framecast::restart("cam", rig.dir());
  wait_for([] { return allocations > 0; }, "the camera's thread to allocate");
  counting = false;
}

TEST(Allocation, NoneFromADeviceOnTheCpu) {
  EndlessVideo video;
  EXPECT_EQ(allocations_while_streaming(Rig("cameras: {cam: {device: /dev/video0}}", no_gpu, video),
                                        varied_wishes()),
            0);
}

TEST(Allocation, NoneForFieldsOrOnALane) {
  const Rig rig("cameras: {cam: {pattern: bars, field: interlaced_tb, field_rate: true, fps: 25}}");
  EXPECT_EQ(allocations_while_streaming(rig, {{}, {{"rotate", "90"}}}), 0);
}

TEST(Allocation, NoneForBayerOrDepth) {
  const std::string camera = "cameras: {cam: {pattern: bars, size: 64x48, format: ";
  EXPECT_EQ(allocations_while_streaming(Rig(camera + "bayer_rggb10}}"), varied_wishes()), 0);
  EXPECT_EQ(allocations_while_streaming(Rig(camera + "depth16}}"), {{{"window", "auto"}, {"size", "9x9"}}}),
            0);
}

// These go in bands, where there are enough CPUs.
TEST(Allocation, NoneForLargeFrames) {
  EXPECT_EQ(allocations_while_streaming(Rig("cameras: {cam: {pattern: bars, size: 2560x1440}}"), {{}}), 0);
}

TEST(Allocation, NoneUnderAnyMemoryPlan) {
  for (const Board board : {Board::kTx2, Board::kOrin, Board::kDiscrete}) {
    JetsonModel model(board);
    UncountedGpu gpu(model);
    EndlessVideo video;
    const Rig rig("backend: cuda\ncameras: {cam: {device: /dev/video0}}", opener_of(gpu), video);
    EXPECT_EQ(allocations_while_streaming(rig, varied_wishes()), 0) << name_of(board);
  }
}

}  // namespace
}  // namespace fc::test

void* operator new(size_t bytes) {
  if (fc::test::counting && fc::test::on_frame_path()) ++fc::test::allocations;
  if (void* memory = std::malloc(std::max<size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
