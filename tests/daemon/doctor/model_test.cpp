// doctor on the model of each board. The model fails a test for any breach of its rules and for any leak.
#include <atomic>

#include "daemon/doctor/measure.hpp"
#include "tests/daemon/doctor/helpers.hpp"
#include "tests/daemon/gpu/jetson_model.hpp"

namespace fc::test {
namespace {

using namespace testing;
using Names = std::vector<std::string>;

Names timed_routes(const doctor::Report& report) {
  Names names;
  for (const doctor::Timing& timing : report.speeds.at(0).timings) {
    if (timing.error.empty()) names.push_back(name_of(timing.route));
  }
  return names;
}

Names copied_kinds(const doctor::Report& report) {
  Names names;
  for (const doctor::CopySpeed& copy : report.speeds.at(0).copies) {
    if (copy.error.empty()) names.emplace_back(copy.memory);
  }
  return names;
}

struct Expected {
  std::string plan;
  Names routes, kinds;
};

Expected expected_of(Board board) {
  const std::string direct = "pinned-to-registered (direct)", copied = "pinned-to-registered (copy in)";
  if (board == Board::kNano || board == Board::kTx2) {
    return {"managed-to-managed",
            {"managed-to-managed (direct)", "managed-to-managed (copy in)", "pinned-to-managed (direct)",
             "pinned-to-managed (copy in)", "cpu"},
            {"ordinary", "managed", "pinned"}};
  }
  if (board == Board::kDiscrete) {
    return {"pinned-to-registered", {direct, copied, "cpu"}, {"ordinary", "pinned", "registered"}};
  }
  return {board == Board::kThor ? "pinned-to-registered" : "managed-to-registered",
          {"managed-to-registered (direct)", "managed-to-registered (copy in)", direct, copied, "cpu"},
          {"ordinary", "managed", "pinned", "registered"}};
}

// Fails the call with the number `fail_at`, counting allocations, registrations and launches.
class FailingOnce final : public ForwardingGpu {
 public:
  FailingOnce(Gpu& inner, int fail_at, bool sticky)
      : ForwardingGpu(inner), fail_at_(fail_at), sticky_(sticky) {}

  Memory allocate(MemoryKind kind, size_t bytes) override {
    count();
    return ForwardingGpu::allocate(kind, bytes);
  }
  Memory register_host(uint8_t* host, size_t bytes) override {
    count();
    return ForwardingGpu::register_host(host, bytes);
  }
  void launch(const Stream& stream, const Job& job) override {
    count();
    ForwardingGpu::launch(stream, job);
  }

  std::atomic<int> calls{0};

 private:
  void count() {
    if (++calls == fail_at_) throw GpuError("injected", sticky_);
  }

  const int fail_at_;
  const bool sticky_;
};

class DoctorOnBoard : public DoctorTest, public WithParamInterface<Board> {};
using DoctorOnModel = DoctorTest;

TEST_P(DoctorOnBoard, TimesEachPlanAndEachKindOfMemory) {
  JetsonModel model(GetParam());
  const Expected expected = expected_of(GetParam());
  const doctor::Report report = examine(opener_of(model));
  EXPECT_THAT(lines_of(report.findings.problems), IsEmpty());
  EXPECT_EQ(timed_routes(report), expected.routes);
  EXPECT_EQ(copied_kinds(report), expected.kinds);
  const Json json = Json::parse(to_json(report));
  EXPECT_EQ(json.at("memory_plan"), expected.plan);
  EXPECT_EQ(json.at("gpu").at("concurrent_managed_access"), model.info().concurrent_managed_access);
  EXPECT_THAT(to_text(report), HasSubstr(model.info().name));
  EXPECT_EQ(model.managed_allocations() > 0, model.info().integrated);
}

TEST_P(DoctorOnBoard, TheKeysThatItGivesSelectThePlan) {
  JetsonModel model(GetParam());
  const doctor::Report report = examine(opener_of(model));
  ASSERT_THAT(report.speeds.at(0).timings, SizeIs(Ge(3U)));
  for (const doctor::Timing& timing : report.speeds.at(0).timings) {
    std::string top, camera;
    for (const auto& [key, value] : keys_for(timing.route)) {
      (key == "io" ? camera : top) += (key == "io" ? "    " : "") + key + ": " + value + "\n";
    }
    const Config config = parse_config(top + "cameras:\n  a:\n    device: /dev/video0\n" + camera, "a.yaml");
    const MemoryPlan plan = choose_plan(config, opener_of(model));
    EXPECT_EQ(plan.name(), timing.route.plan.name());
    EXPECT_EQ(is_read_by_gpu(ways_for(plan, {{}, config.cameras[0].io}, {}).front().way),
              timing.route.direct);
  }
}

INSTANTIATE_TEST_SUITE_P(, DoctorOnBoard, ValuesIn(kBoards),
                         [](const auto& test) { return name_of(test.param); });

TEST_F(DoctorOnModel, AllocatesNoManagedMemoryOnADiscreteGpu) {
  for (const MemoryChoice choice : {MemoryChoice::kAuto, MemoryChoice::kManaged, MemoryChoice::kPinned}) {
    options.config.memory = choice;
    // The first call is the trial registration. Without it, `memory: managed` writes to managed memory too.
    for (const int fail_at : {0, 1}) {
      JetsonModel model(Board::kDiscrete);
      ASSERT_TRUE(model.info().managed_memory);
      FailingOnce gpu(model, fail_at, false);
      const doctor::Report report = examine(opener_of(gpu));
      EXPECT_EQ(model.managed_allocations(), 0U);
      EXPECT_THAT(timed_routes(report), ElementsAre(StartsWith("pinned"), StartsWith("pinned"), "cpu"));
      if (choice != MemoryChoice::kManaged) continue;
      EXPECT_THAT(report.plan.value().name(), StartsWith("managed"));
      EXPECT_THAT(lines_of(report.findings.notes), Contains(StartsWith("managed_on_discrete")));
    }
  }
}

TEST_F(DoctorOnModel, AnyFailedCallIsReportedAndTheRestGoesOn) {
  options.loads = {{{16, 2}, 60}};
  for (int fail_at = 2;; fail_at += 3) {
    SCOPED_TRACE(fail_at);
    JetsonModel model(Board::kTx2);
    FailingOnce gpu(model, fail_at, false);
    const doctor::Report report = examine(opener_of(gpu));
    if (gpu.calls < fail_at) {
      EXPECT_GT(fail_at, 50);
      break;
    }
    EXPECT_THAT(lines_of(report.findings.problems), ElementsAre(HasSubstr("injected")));
    EXPECT_THAT(timed_routes(report), Contains("cpu"));
  }
}

TEST_F(DoctorOnModel, LeavesTheGpuAloneAfterAStickyError) {
  JetsonModel model(Board::kDiscrete);
  FailingOnce gpu(model, 6, true);
  const doctor::Report report = examine(opener_of(gpu));
  EXPECT_EQ(gpu.calls, 6);
  EXPECT_THAT(lines_of(report.findings.problems), ElementsAre(HasSubstr("injected")));
  EXPECT_THAT(timed_routes(report), ElementsAre("cpu"));
}

TEST_F(DoctorOnModel, WrongPixelsAreAProblemAndNeverFastest) {
  struct Idle final : ForwardingGpu {
    using ForwardingGpu::ForwardingGpu;
    void launch(const Stream& /*stream*/, const Job& /*job*/) override {}
  };
  JetsonModel model(Board::kOrin);
  Idle gpu(model);
  const doctor::Report report = examine(opener_of(gpu));
  EXPECT_THAT(lines_of(report.findings.problems), AllOf(SizeIs(4), Each(HasSubstr("pixels differ"))));
  EXPECT_EQ(name_of(report.speeds.at(0).fastest()->route), "cpu");
}

class DoctorOnASharedGpu : public DoctorTest {};

TEST_F(DoctorOnASharedGpu, NotesTheWaitAndItsRemedies) {
  JetsonModel model(Board::kDiscrete);
  doctor::Report report = examine([&](int) { return std::make_unique<SharedGpu>(model); });
  EXPECT_THAT(lines_of(report.findings.notes),
              Contains(ContainsRegex("^gpu_shared: each frame waits .*MPS.*backend: cpu")));

  // One route that does not wait shows that the others had some other cause.
  report.speeds.at(0).timings.at(0).gpu_wait_ms = 0.1;
  doctor::Findings findings;
  judge_gpu_waits(report.speeds, findings);
  EXPECT_THAT(findings.notes, IsEmpty());
}

}  // namespace
}  // namespace fc::test
