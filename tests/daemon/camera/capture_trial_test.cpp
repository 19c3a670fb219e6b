// The real V4L2 source and the daemon's choice of a way to capture, on the model of each board.
#include "tests/daemon/camera/board_fixture.hpp"
#include "tests/daemon/prepare/ramp.hpp"

namespace fc::test {
namespace {

using testing::HasSubstr;

// A way that fails can give a frame for each of its buffers first, and may be tried twice.
constexpr int kTrialFrames = 20;

class FirstUsersBox : public testing::TestWithParam<Board> {};

TEST_P(FirstUsersBox, FourCsiCamerasAreNeitherCopiedNorReadUncached) {
  FakeBoard board(GetParam());
  board.video.patience_ns = kNever / 2;
  std::string yaml = "cameras:\n";
  std::vector<std::shared_ptr<FakeCamera>> cameras;
  for (int number = 0; number < 4; ++number) {
    cameras.push_back(board.plug_tegra(number, {V4L2_PIX_FMT_UYVY, {1920, 1080}}));
    yaml += "  cam" + std::to_string(number) + ": {device: /dev/video" + std::to_string(number) +
            ", stall_timeout: never}\n";
  }
  const Rig rig(yaml, opener_of(board.model), board.video);
  for (int number = 0; number < 4; ++number) {
    const std::string name = "cam" + std::to_string(number);
    framecast::Subscriber picture = rig.subscribe(name), raw = rig.subscribe(name, {{"format", "raw"}});
    const FramePump pump(cameras[number]);
    expect_pumped_frames(picture, 6);
    expect_pumped_frames(raw, 2);
    const Json status = rig.camera(name);
    EXPECT_EQ(status.at("capture_copies"), 0);
    EXPECT_EQ(status.at("capture_way"), board.model.info().concurrent_managed_access ? "pinned" : "managed");
    EXPECT_EQ(status.at("capture_reason"), "");
  }
  EXPECT_EQ(board.uncached_reads(), 0U);
}

INSTANTIATE_TEST_SUITE_P(Boards, FirstUsersBox, testing::ValuesIn(kBoards),
                         [](const auto& entry) { return name_of(entry.param); });

// One CSI camera, `cam`, that never runs out of frames.
class Trial : public FakeBoard {
 public:
  using FakeBoard::FakeBoard;

  // Returns the camera's status once its frames are right.
  Json settle(const std::string& top_keys = "", const std::string& keys = "") {
    return settle_on(model, top_keys, keys);
  }
  Json settle_on(Gpu& gpu, const std::string& top_keys = "", const std::string& keys = "") {
    rig.emplace(top_keys + "cameras: {cam: {device: /dev/video0, stall_timeout: 500 ms, " + keys + "}}",
                opener_of(gpu), video);
    framecast::Subscriber subscriber = rig->subscribe("cam");
    expect_pumped_frames(subscriber, kTrialFrames);
    return rig->wait_state("cam", "streaming");
  }

  void expect_no_more_uncached_reads(const framecast::Options& options = {}) {
    framecast::Subscriber subscriber = rig->subscribe("cam", options);
    const size_t before = uncached_reads();
    expect_pumped_frames(subscriber, 5);
    EXPECT_EQ(uncached_reads(), before);
  }

  const std::shared_ptr<FakeCamera> camera = plug_tegra(0);
  const FramePump pump{camera};
  std::optional<Rig> rig;
};

void expect_way(const Json& status, const char* way, int copies, const std::string& reason) {
  EXPECT_EQ(status.at("capture_way"), way);
  EXPECT_EQ(status.at("capture_copies"), copies);
  EXPECT_THAT(status.at("capture_reason").get<std::string>(), HasSubstr(reason));
}

TEST(CaptureTrial, ARefusalOfManagedMemoryAtAnyCallLeadsToPinnedMemory) {
  for (const auto& [call, name] : {std::pair<unsigned long, std::string>(VIDIOC_QBUF, "VIDIOC_QBUF"),
                                   {VIDIOC_STREAMON, "VIDIOC_STREAMON"},
                                   {VIDIOC_DQBUF, "VIDIOC_DQBUF"}}) {
    for (const int error : {EFAULT, EIO}) {
      Trial trial(Board::kTx2);
      trial.refusal = [&, refused = call](unsigned long request, Backing backing) {
        return request == refused && backing == Backing::kManaged ? error : 0;
      };
      expect_way(trial.settle(), "pinned", 0, "managed: /dev/video0: " + name);
      trial.expect_no_more_uncached_reads();
      trial.expect_no_more_uncached_reads({{"format", "raw"}});
    }
  }
}

TEST(CaptureTrial, ADriverThatTakesABufferOnlyOnceIsFoundOut) {
  Trial trial(Board::kTx2);
  trial.refusal = [queued = 0](unsigned long request, Backing backing) mutable {
    return request == VIDIOC_QBUF && backing == Backing::kManaged && ++queued % 5 == 0 ? EFAULT : 0;
  };
  expect_way(trial.settle(), "pinned", 0, "managed: /dev/video0: VIDIOC_QBUF");
}

TEST(CaptureTrial, WithoutUserptrTheDriversBuffersAreRegisteredWhereTheyCanBe) {
  for (const Board board : {Board::kTx2, Board::kOrin, Board::kDiscrete}) {
    Trial trial(board);
    trial.camera->change([](FakeState& state) { state.has_userptr = false; });
    const Json status = trial.settle();
    if (board == Board::kTx2) {
      expect_way(status, "own", 1, "managed, pinned, ordinary: /dev/video0: VIDIOC_REQBUFS for USERPTR");
      EXPECT_GT(trial.uncached_reads(), 0U);
    } else {
      expect_way(status, "registered", 0, "pinned: /dev/video0: VIDIOC_REQBUFS for USERPTR");
      trial.expect_no_more_uncached_reads({{"format", "raw"}});
    }
  }
}

TEST(CaptureTrial, IfCudaRefusesEverythingTheCopyIsStillOutOfCachedMemory) {
  // Only the window through which a way's reads are checked is this large.
  struct Refusing : ForwardingGpu {
    using ForwardingGpu::ForwardingGpu;
    Memory allocate(MemoryKind kind, size_t bytes) override {
      if (bytes >= size_t{512} << 10) throw GpuError("out of memory");
      return ForwardingGpu::allocate(kind, bytes);
    }
  };
  Trial trial(Board::kOrin);
  Refusing gpu(trial.model);
  expect_way(trial.settle_on(gpu), "ordinary", 1, "managed, pinned, registered: out of memory");
  EXPECT_EQ(trial.uncached_reads(), 0U);
  trial.rig.reset();
}

TEST(CaptureTrial, BuffersThatCannotBeRegisteredAreCopied) {
  struct Refusing : ForwardingGpu {
    using ForwardingGpu::ForwardingGpu;
    Memory register_host(uint8_t* host, size_t bytes) override {
      const bool is_drivers = GuardedMemory::device_view(host) != host;
      if (is_drivers) throw GpuError("cudaHostRegister: invalid argument");
      return ForwardingGpu::register_host(host, bytes);
    }
  };
  Trial trial(Board::kDiscrete);
  Refusing gpu(trial.model);
  expect_way(trial.settle_on(gpu, "", "io: mmap"), "own", 1, "registered: cudaHostRegister");
  trial.rig.reset();
}

TEST(CaptureTrial, SilenceAndErrorsLeadToTheNextWayAndTheOutcomeIsKept) {
  for (const auto& [fate, reason] :
       {std::pair(Fate::kIsLost, "no frame"), {Fate::kIsDamaged, "only damaged frames"}}) {
    Trial trial(Board::kXavier);
    trial.fate = [fate = fate](Backing backing) {
      return backing == Backing::kManaged ? fate : Fate::kArrives;
    };
    expect_way(trial.settle(), "pinned", 0, std::string("managed: /dev/video0 has given ") + reason);

    const size_t managed = trial.model.managed_allocations();
    trial.video.unplug(trial.camera);
    trial.rig->wait_state("cam", "offline", "absent");
    trial.video.plug(0, trial.camera);
    expect_way(trial.rig->wait_state("cam", "streaming"), "pinned", 0, reason);
    EXPECT_EQ(trial.model.managed_allocations(), managed);
  }
}

TEST(CaptureTrial, StaleBytesAreNeverPublished) {
  Trial trial(Board::kOrin);
  for (const Backing backing : {Backing::kManaged, Backing::kPinned, Backing::kRegistered})
    trial.model.keep_stale(backing);
  expect_way(trial.settle(), "ordinary", 1, "managed, pinned, registered: the GPU reads other bytes");
}

TEST(CaptureTrial, APictureThatStandsStillProvesNothing) {
  FakeBoard board(Board::kTx2);
  board.model.keep_stale(Backing::kManaged);
  const std::shared_ptr<FakeCamera> camera = board.plug_tegra(0);
  const Rig rig("cameras: {cam: {device: /dev/video0, stall_timeout: never}}", opener_of(board.model),
                board.video);
  for (int frame = 0; frame < 30; ++frame) {
    camera->push();
    camera->wait_until_taken();
  }
  EXPECT_EQ(rig.camera("cam").at("capture_way"), "managed");
  const FramePump pump(camera);
  wait_for([&] { return rig.camera("cam").at("capture_way") == "pinned"; }, "the stale reads to be found");
}

TEST(CaptureTrial, NoSignalYetCostsNoWay) {
  for (const int silent_starts : {1, 5}) {
    Trial trial(Board::kTx2);
    trial.video.patience_ns = 0;
    std::atomic<int> starts{0};
    trial.refusal = [&](unsigned long request, Backing) {
      if (request == VIDIOC_STREAMON) ++starts;
      return 0;
    };
    trial.fate = [&](Backing) { return starts > silent_starts ? Fate::kArrives : Fate::kIsLost; };
    const Json status = trial.settle();
    EXPECT_EQ(status.at("capture_way"), "managed");
    EXPECT_EQ(status.at("capture_reason"), "");
    trial.rig.reset();
  }
}

TEST(CaptureTrial, AWebcamKeepsTheCopyOnlyWhereTheGpuCannotSeeTheCpusCaches) {
  for (const Board board : {Board::kNano, Board::kOrin}) {
    Trial trial(board);
    trial.camera->change([](FakeState& state) {
      state.driver = "uvcvideo";
      state.uncached_reads = nullptr;
    });
    const Json status = trial.settle();
    if (board == Board::kOrin) expect_way(status, "managed", 0, "");
    if (board == Board::kNano) expect_way(status, "own", 1, "writes through the CPU's caches");
    EXPECT_EQ(trial.camera->state().userptr_requests, board == Board::kOrin ? 1 : 0);
  }
}

TEST(CaptureTrial, TheKeysForceAChoice) {
  struct Case {
    const char *top_keys, *keys, *way;
    int copies;
  };
  for (const Case& wanted : {Case{"memory: pinned\n", "", "pinned", 0},
                             {"", "io: mmap", "registered", 0},
                             {"memory: managed\n", "io: mmap", "own", 1},
                             {"", "io: copy", "ordinary", 1},
                             {"", "backend: cpu", "ordinary", 0}}) {
    Trial trial(Board::kOrin);
    const Json status = trial.settle(wanted.top_keys, wanted.keys);
    expect_way(status, wanted.way, wanted.copies, "");
    EXPECT_EQ(status.at("backend"), wanted.keys == std::string("backend: cpu") ? "cpu" : "cuda");
    EXPECT_EQ(trial.model.pictures_read_from_host() > 1, status.at("backend") == "cuda");
  }
}

TEST(CaptureTrial, ALimitWithRoomOnlyForTheCopyStillStreams) {
  FakeBoard board(Board::kOrin);
  const FramePump pump(board.plug_tegra(0, {V4L2_PIX_FMT_UYVY, {1024, 512}}));
  // The input ring is 2 MiB, and the frame ring 4.
  const Rig rig("memory_limit: 6 MiB\ncameras: {cam: {device: /dev/video0, stall_timeout: never}}",
                opener_of(board.model), board.video);
  expect_way(rig.wait_state("cam", "streaming"), "registered", 0, "memory_limit");
}

TEST(UncachedMemory, NoLaneCopiesIt) {
  const framecast::Options costly = {{"size", "1400x1240"}};
  Trial trial(Board::kTx2);
  trial.refusal = [](unsigned long, Backing backing) { return backing == Backing::kManaged ? EFAULT : 0; };
  expect_way(trial.settle(), "pinned", 0, "");
  trial.expect_no_more_uncached_reads(costly);

  JetsonModel model(Board::kTx2);
  const Rig rig("memory: pinned\ncameras: {cam: {pattern: bars, size: 128x64}}", opener_of(model));
  framecast::Subscriber subscriber = rig.subscribe("cam", costly);
  for (int frame = 0; frame < 3; ++frame) next_frame(subscriber);
  EXPECT_EQ(model.uncached_reads(), 0U);
}

TEST(UncachedMemory, NothingThatTheCpuMustReadIsCapturedIntoIt) {
  struct Case {
    FakeMode mode;
    std::string keys, bytes;
  };
  const FakeMode uyvy{V4L2_PIX_FMT_UYVY, {128, 64}};
  for (const Case& input : {Case{{V4L2_PIX_FMT_MJPEG, kJpegSize}, "", encode_ramp(2, 1)},
                            {uyvy, "field: seq_tb", ""},
                            {uyvy, "field: interlaced_tb, deinterlace: adaptive", ""}}) {
    for (const std::string memory : {"auto", "pinned"}) {
      FakeBoard board(Board::kTx2);
      const FramePump pump(board.plug_tegra(0, input.mode), {0, 0, 1, {}, {}, V4L2_FIELD_NONE, input.bytes});
      const Rig rig("memory: " + memory + "\ncameras: {cam: {device: /dev/video0, stall_timeout: never, " +
                        input.keys + "}}",
                    opener_of(board.model), board.video);
      for (const char* format : {"rgba", "raw"}) {
        framecast::Subscriber subscriber = rig.subscribe("cam", {{"format", format}});
        for (int frame = 0; frame < 5; ++frame) next_frame(subscriber);
      }
      EXPECT_EQ(board.uncached_reads(), 0U) << memory << ", " << input.keys;
    }
  }
}

// Keeps a costly conversion in flight, by holding up the wait for it.
struct HoldingGpu : ForwardingGpu {
  using ForwardingGpu::ForwardingGpu;
  void launch(const Stream& stream, const Job& job) override {
    ForwardingGpu::launch(stream, job);
    if (job.output.size.width < 1400) return;
    holding = true;
    open.wait_until(kNever);
  }
  Event open;
  std::atomic<bool> holding{false};
};

// The model fails this test if memory is freed under the kernel.
TEST(MemoryInUse, OutlastsANewSizeAndItsSubscriberWhileALaneConvertsIntoIt) {
  for (const Board kind : {Board::kTx2, Board::kOrin}) {
    Trial trial(kind);
    HoldingGpu gpu(trial.model);
    trial.camera->change([](FakeState& state) { state.hdmi = {128, 64}; });
    trial.settle_on(gpu);
    std::shared_ptr<void> hold(nullptr, [&](void*) {
      gpu.open.set();
      trial.rig.reset();
    });
    {
      const framecast::Subscriber costly =
          trial.rig->subscribe("cam", {{"size", "1400x1240"}, {"fit", "letterbox"}});
      wait_for([&] { return gpu.holding.load(); }, "the costly conversion");
      trial.camera->change([](FakeState& state) {
        state.hdmi = {64, 64};
        state.event_pending = true;
      });
      wait_for([&] { return trial.rig->camera("cam").at("width") == 64; }, "the new size");
    }
    wait_for([&] { return trial.rig->camera("cam").at("outputs").size() == 1; },
             "its subscriber to have left");
  }
}

}  // namespace
}  // namespace fc::test
