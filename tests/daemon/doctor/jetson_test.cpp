#include "daemon/doctor/jetson.hpp"

#include "tests/daemon/doctor/helpers.hpp"

namespace fc::test {
namespace {

using namespace testing;

class DoctorJetson : public DoctorTest {
 protected:
  DoctorJetson() {
    write("etc/nv_tegra_release", "# R35 (release), REVISION: 4.1, GCID: 1, BOARD: t186ref\n");
  }

  void set_power(int current, const std::vector<std::string>& names) const {
    std::string conf = "# < POWER_MODEL ID=9 NAME=MAXN_SUPER >\n";
    for (size_t id = 0; id < names.size(); ++id) {
      conf += "< POWER_MODEL ID=" + std::to_string(id) + " NAME=" + names[id] + " >\nGPU MAX_FREQ -1\n";
    }
    write("etc/nvpmodel.conf", conf);
    write("var/lib/nvpmodel/status", "pmode:000" + std::to_string(current) + " fmode:quiet\n");
  }

  void set_clock(const std::string& stem, const std::string& min, const std::string& max) const {
    write(stem + "cur_freq", min + "\n");
    write(stem + "min_freq", min + "\n");
    write(stem + "max_freq", max + "\n");
  }

  doctor::Jetson read() {
    findings = {};
    return doctor::examine_jetson(root.path(), findings).value();
  }

  doctor::Findings findings;
};

TEST_F(DoctorJetson, OnlyATegraIsAJetson) {
  std::filesystem::remove(root.path() + "/etc/nv_tegra_release");
  write("proc/device-tree/compatible", "raspberrypi,4-model-b");
  EXPECT_FALSE(doctor::examine_jetson(root.path(), findings));
  write("proc/device-tree/compatible", std::string("nvidia,p3450\0nvidia,tegra210", 28));
  write("proc/device-tree/model", std::string("NVIDIA Jetson Nano\0", 19));
  EXPECT_EQ(read().model, "NVIDIA Jetson Nano");
}

TEST_F(DoctorJetson, MissingFilesGiveTheCommandsToAsk) {
  const doctor::Jetson jetson = read();
  EXPECT_EQ(jetson.release, "35.4.1");
  EXPECT_FALSE(jetson.power_mode);
  EXPECT_THAT(lines_of(findings.notes),
              ElementsAre(HasSubstr("nvpmodel -q"), HasSubstr("jetson_clocks --show")));
}

TEST_F(DoctorJetson, AdvisesTheFastestModeWhateverItsNumber) {
  const std::pair<std::vector<std::string>, int> boards[] = {
      {{"MAXN", "5W"}, 0},
      {{"15W", "25W", "MAXN_SUPER", "7W"}, 2},
      {{"MODE_15W_6CORE", "MODE_20W_2CORE", "MODE_10W_4CORE", "MODE_20W_6CORE"}, 3}};
  for (const auto& [names, fastest] : boards) {
    set_power(1, names);
    EXPECT_EQ(read().power_mode.value().name, names[1]);
    EXPECT_THAT(lines_of(findings.notes), Contains(HasSubstr("nvpmodel -m " + std::to_string(fastest))));
    set_power(fastest, names);
    EXPECT_EQ(read().power_mode.value().id, fastest);
    EXPECT_THAT(lines_of(findings.notes), Each(Not(HasSubstr("nvpmodel"))));
  }
}

TEST_F(DoctorJetson, FindsEachBoardsGpuClock) {
  for (const std::string name :
       {"57000000.gpu", "17000000.gp10b", "17000000.gv11b", "17000000.ga10b", "17000000.gpu", "gpu-gpc-0"}) {
    std::filesystem::remove_all(root.path() + "/sys");
    set_clock("sys/class/devfreq/15340000.vic/", "115200000", "729600000");
    set_clock("sys/class/devfreq/" + name + "/", "306000000", "918000000");
    const std::vector<doctor::Clock> clocks = read().clocks;
    ASSERT_EQ(clocks.size(), 1U) << name;
    EXPECT_EQ(std::tie(clocks[0].name, clocks[0].current_mhz, clocks[0].max_mhz),
              std::make_tuple("gpu", 306, 918));
  }
}

TEST_F(DoctorJetson, AdvisesJetsonClocksUntilAllAreLocked) {
  set_power(0, {"MAXN"});
  write("sys/devices/system/cpu/cpufreq/policy1/scaling_max_freq", "");  // offline
  set_clock("sys/class/devfreq/17000000.gpu/", "918000000", "918000000");
  set_clock("sys/devices/system/cpu/cpufreq/policy4/scaling_", "729600", "1728000");
  EXPECT_EQ(read().clocks.at(1).max_mhz, 1728);
  EXPECT_THAT(lines_of(findings.notes), ElementsAre(HasSubstr(": cpu4; run `sudo jetson_clocks`")));
  write("sys/devices/system/cpu/cpufreq/policy4/scaling_governor", "performance\n");
  read();
  EXPECT_THAT(findings.notes, IsEmpty());
}

TEST_F(DoctorJetson, IsReportedAndMustHaveAGpu) {
  set_power(1, {"MAXN", "5W"});
  set_clock("sys/class/devfreq/57000000.gpu/", "76800000", "921600000");
  const doctor::Report report = examine();
  EXPECT_THAT(lines_of(report.findings.problems), ElementsAre(ContainsRegex("^gpu: .*groups video")));
  EXPECT_THAT(to_text(report), AllOf(HasSubstr("1 (5W)"), HasSubstr("77 MHz, between 77 and 922")));
  const Json jetson = Json::parse(to_json(report)).at("jetson");
  EXPECT_EQ(jetson.at("power_mode"), (Json{{"id", 1}, {"name", "5W"}}));
  EXPECT_EQ(jetson.at("clocks").at(0).at("locked"), false);
}

}  // namespace
}  // namespace fc::test
