#include "daemon/doctor/jetson.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "core/text.hpp"

namespace fc::doctor {
namespace {

namespace fs = std::filesystem;

// Empty if the file cannot be read, as an offline core's cannot.
std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// The device tree ends its strings with a zero byte.
std::string first_line_of(const fs::path& path) {
  const std::string text = contents_of(path);
  return text.substr(0, text.find_first_of(std::string("\n\0", 2)));
}

std::vector<fs::path> sorted_entries(const fs::path& dir) {
  std::error_code absent;
  std::vector<fs::path> paths(fs::directory_iterator(dir, absent), fs::directory_iterator{});
  std::sort(paths.begin(), paths.end());
  return paths;
}

// 35.4.1 from "# R35 (release), REVISION: 4.1, GCID: ..."
std::string l4t_release(const std::string& line) {
  char major[8], revision[16];
  if (std::sscanf(line.c_str(), "# R%7[0-9] (release), REVISION: %15[0-9.]", major, revision) != 2)
    return line;
  return std::string(major) + "." + revision;
}

std::vector<PowerMode> power_modes(const fs::path& path) {
  std::vector<PowerMode> modes;
  std::istringstream lines(contents_of(path));
  for (std::string line; std::getline(lines, line);) {
    int id = 0;
    char name[64];
    if (std::sscanf(line.c_str(), " < POWER_MODEL ID=%4d NAME=%63[^ \t>]", &id, name) == 2) {
      modes.push_back({id, name});
    }
  }
  return modes;
}

// 20 for MODE_20W_6CORE and the unit W; 0 if there is none.
int number_before(const std::string& name, const std::string& unit) {
  int number = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    if (number > 0 && name.compare(i, unit.size(), unit) == 0) return number;
    number = std::isdigit(static_cast<unsigned char>(name[i])) ? number * 10 + (name[i] - '0') : 0;
    number = std::min(number, 9999);
  }
  return 0;
}

// By name, because mode 0 is not the fastest on an Orin Nano Super or a Xavier NX.
std::tuple<bool, bool, int, int> speed_rank(const PowerMode& mode) {
  const auto has = [&](const char* word) { return mode.name.find(word) != std::string::npos; };
  return {has("MAXN_SUPER"), has("MAXN"), number_before(mode.name, "W"), number_before(mode.name, "CORE")};
}

std::optional<PowerMode> examine_power(const fs::path& root, Findings& findings) {
  PowerMode current;
  if (std::sscanf(contents_of(root / "var/lib/nvpmodel/status").c_str(), "pmode:%4d", &current.id) != 1) {
    findings.notes.push_back({"power_mode", "the power mode cannot be read from /var/lib/nvpmodel/status",
                              "see it with `sudo nvpmodel -q`, outside any container"});
    return std::nullopt;
  }
  const std::vector<PowerMode> modes = power_modes(root / "etc/nvpmodel.conf");
  for (const PowerMode& mode : modes) {
    if (mode.id == current.id) current = mode;
  }
  PowerMode best = current;
  for (const PowerMode& mode : modes) {
    if (speed_rank(mode) > speed_rank(best)) best = mode;
  }
  if (best.id != current.id) {
    findings.notes.push_back({"power_mode",
                              "power mode " + std::to_string(current.id) + " is not this board's fastest",
                              "if the supply and the cooling allow " + best.name +
                                  ", run `sudo nvpmodel -m " + std::to_string(best.id) + "`"});
  }
  return current;
}

// devfreq and cpufreq have the same files, but for a prefix and the unit.
void add_clock(std::vector<Clock>& clocks, const std::string& name, const fs::path& dir,
               const std::string& prefix, double units_per_mhz) {
  const auto mhz = [&](const char* file) {
    uint64_t units = 0;
    std::istringstream(contents_of(dir / (prefix + file))) >> units;
    return static_cast<double>(units) / units_per_mhz;
  };
  Clock clock{name, mhz("cur_freq"), mhz("min_freq"), mhz("max_freq")};
  if (clock.max_mhz == 0) return;
  // jetson_clocks raises the floor to the ceiling.
  clock.locked =
      clock.min_mhz >= clock.max_mhz || first_line_of(dir / (prefix + "governor")) == "performance";
  clocks.push_back(clock);
}

// The GPU is 57000000.gpu on a Nano or TX1, and 17000000.gp10b, .gv11b or .ga10b on a TX2, Xavier or Orin.
// From L4T 36 it is 17000000.gpu, and on Thor gpu-gpc-0. Video engines are in the same folder.
bool is_gpu_clock(const std::string& name) {
  const std::string kind = name.substr(name.find('.') + 1);
  return kind == "gpu" || kind == "gp10b" || kind == "gv11b" || kind == "ga10b" || kind == "gpu-gpc-0";
}

std::vector<Clock> examine_clocks(const fs::path& root, Findings& findings) {
  std::vector<Clock> clocks;
  for (const fs::path& dir : sorted_entries(root / "sys/class/devfreq")) {
    if (is_gpu_clock(dir.filename())) add_clock(clocks, "gpu", dir, "", 1e6);
  }
  // A policy is a cluster of cores, and has the number of the first.
  for (const fs::path& dir : sorted_entries(root / "sys/devices/system/cpu/cpufreq")) {
    const std::string name = dir.filename();
    if (name.rfind("policy", 0) == 0) add_clock(clocks, "cpu" + name.substr(6), dir, "scaling_", 1e3);
  }
  std::vector<std::string> loose;
  for (const Clock& clock : clocks) {
    if (!clock.locked) loose.push_back(clock.name);
  }
  if (clocks.empty()) {
    findings.notes.push_back(
        {"clocks", "the clocks cannot be read from /sys", "see them with `sudo jetson_clocks --show`"});
  } else if (!loose.empty()) {
    findings.notes.push_back(
        {"clocks",
         "these clocks fall when the load is light, so a camera's frames can take longer "
         "than those timed here: " +
             join(loose),
         "run `sudo jetson_clocks` after each boot and each change of power mode"});
  }
  return clocks;
}

std::vector<std::string> installed_services(const fs::path& root) {
  std::vector<std::string> found;
  for (const char* unit : {"nv.service", "nvpower.service", "nvpmodel.service"}) {
    std::error_code unknown;
    const bool exists = fs::exists(root / "etc/systemd/system" / unit, unknown) ||
                        fs::exists(root / "lib/systemd/system" / unit, unknown);
    if (exists) found.emplace_back(unit);
  }
  return found;
}

// The names of the character devices' drivers, by major number.
std::multimap<unsigned, std::string> character_drivers(const fs::path& root) {
  std::multimap<unsigned, std::string> drivers;
  std::istringstream lines(contents_of(root / "proc/devices"));
  for (std::string line; std::getline(lines, line) && line != "Block devices:";) {
    unsigned number = 0;
    std::string name;
    if (std::istringstream(line) >> number >> name) drivers.emplace(number, name);
  }
  return drivers;
}

}  // namespace

std::vector<std::string> open_drivers(const std::string& root) {
  // Every service may use /dev/null and its kin, and the terminal is doctor's own.
  const std::set<std::string> ordinary = {"mem",    "pts",      "tty",          "ttyS",      "ttyTCU",
                                          "ttyTHS", "/dev/tty", "/dev/console", "/dev/ptmx", "/dev/vc/0"};
  const std::multimap<unsigned, std::string> drivers = character_drivers(root);
  std::set<std::string> names;
  for (const fs::path& descriptor : sorted_entries(fs::path(root) / "proc/self/fd")) {
    struct stat status {};
    if (::stat(descriptor.c_str(), &status) != 0 || !S_ISCHR(status.st_mode)) continue;
    const auto driver = drivers.find(major(status.st_rdev));
    if (driver == drivers.end() || ordinary.count(driver->second) != 0) continue;
    // Many drivers share this number, so a unit names their nodes instead.
    std::error_code unknown;
    names.insert(driver->second == "misc" ? fs::read_symlink(descriptor, unknown).string() : driver->second);
  }
  return {names.begin(), names.end()};
}

std::optional<Jetson> examine_jetson(const std::string& root, Findings& findings) {
  const fs::path top = root;
  const std::string release = first_line_of(top / "etc/nv_tegra_release");
  const bool tegra =
      contents_of(top / "proc/device-tree/compatible").find("nvidia,tegra") != std::string::npos;
  if (release.empty() && !tegra) return std::nullopt;
  return Jetson{first_line_of(top / "proc/device-tree/model"), l4t_release(release),
                examine_power(top, findings), examine_clocks(top, findings), installed_services(top)};
}

}  // namespace fc::doctor
